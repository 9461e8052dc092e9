// The panel in which the operator draws on a camera's picture, and copies the YAML.
//
// sketch.js holds the shapes, gestures.js changes them, sketch_overlay.js draws them, and yaml.js writes
// them. This file connects those to the panel's buttons. The page never writes the config.

import { copyTextOf } from "./clipboard.js";
import { cloneTemplate, setText, syncChildren } from "./dom.js";
import { Gestures } from "./gestures.js";
import { hasNames, holdsPolygons, isChanged, problemOf, Sketch } from "./sketch.js";
import { drawHandles, drawMagnifier, drawShapes } from "./sketch_overlay.js";
import { titleAmong, toolOf, viewOf } from "./tools.js";
import { inConfigOrder, layerToYAML, whereToPaste } from "./yaml.js";

// Editor belongs to one card. It keeps its sketch while it is closed.
export class Editor {
  #panel;
  #canvas;
  #screen;
  #selectView;
  #sketch = new Sketch();
  #gestures;
  #status = {};
  // This is true from a reload that has taken over some edits, until the next edit.
  #wasApplied = false;
  // These are what the buttons of the two lists stand for, in order.
  #listedShapes = [];
  #changedLayers = [];

  // selectView is called with the view that a layer needs.
  constructor({ panel, canvas, screen, readout, selectView }) {
    this.#panel = panel;
    this.#canvas = canvas;
    this.#screen = screen;
    this.#selectView = selectView;
    this.#gestures = new Gestures({ canvas, screen, readout, sketch: this.#sketch, onChange: () => this.#update() });
    this.#setUpControls();
  }

  get isOpen() {
    return this.#gestures.enabled;
  }

  setOpen(isOpen) {
    this.#gestures.enabled = isOpen;
    this.#gestures.startDraft(null);
    this.#panel.hidden = !isOpen;
    this.#canvas.tabIndex = isOpen ? 0 : -1;
    this.#screen.editor = isOpen ? this : null;
    this.#update();
  }

  // keys are those of the camera's setup. status is its part of the server's status.
  setCamera(keys, status) {
    this.#status = status;
    // The keys of the raw view come last, as they are needed least.
    const usable = keys.filter((key) => !(key.raw && status.blurred)).sort((a, b) => a.raw - b.raw);
    this.#wasApplied = this.#sketch.load(usable) || this.#wasApplied;

    const { draft } = this.#gestures;
    if (draft !== null && !this.#sketch.layers.includes(draft.layer)) {
      this.#gestures.startDraft(null);
    }
    if (this.isOpen) {
      this.#update();
    }
  }

  // Gives up a draft or a selection that belongs to another view.
  onViewChosen(view) {
    const layer = (this.#gestures.draft ?? this.#sketch.selection)?.layer;
    if (layer && viewOf(layer) !== view) {
      this.#gestures.startDraft(null);
      this.#update();
    }
  }

  // The screen calls this before it draws the detections and the labels.
  drawBelowLabels(surface) {
    drawShapes(surface, this.#sketch, this.#gestures, this.#status);
  }

  drawAboveLabels(surface, image) {
    drawHandles(surface, this.#sketch, this.#gestures, this.#screen.view);
    if (this.#gestures.magnified !== null) {
      drawMagnifier(surface, image, this.#gestures.magnified);
    }
  }

  #find(selector) {
    return this.#panel.querySelector(selector);
  }

  #onClick(button, action) {
    button.addEventListener("click", () => {
      action();
      this.#update();
    });
  }

  #setUpControls() {
    const sketch = this.#sketch;
    const gestures = this.#gestures;
    const actions = {
      finish: () => gestures.finishDraft(),
      cancel: () => gestures.startDraft(null),
      reverse: () => sketch.reverse(),
      "delete-point": () => sketch.deletePoint(),
      delete: () => sketch.deleteShape(),
      undo: () => gestures.undo(),
      reset: () => sketch.reset(),
    };
    for (const [name, action] of Object.entries(actions)) {
      this.#onClick(this.#find(`.${name}`), action);
    }

    // All that is typed at one go is one step.
    const nameField = this.#find(".name input");
    let isTyping = false;
    nameField.addEventListener("focus", () => {
      isTyping = false;
      nameField.select();
    });
    nameField.addEventListener("input", () => {
      if (!isTyping) {
        sketch.beginStep();
      }
      isTyping = true;
      sketch.selection.shape.name = nameField.value;
      this.#update();
    });
    nameField.addEventListener("keydown", (event) => {
      if (event.key === "Enter") {
        nameField.blur();
      }
    });
  }

  // Makes the panel and the picture show the sketch.
  #update() {
    this.#changedLayers = inConfigOrder(this.#sketch.layers.filter(isChanged));
    this.#showTools();
    this.#showActions();
    this.#showShapes();
    this.#showSnippets();
    setText(this.#find(".hint"), this.#hint());
    this.#screen.drawSoon();
  }

  // Returns a function that makes a button for a list. onClick gets the button's place in the list.
  #listButton(onClick) {
    return () => {
      const button = document.createElement("button");
      this.#onClick(button, () => {
        onClick([...button.parentElement.children].indexOf(button));
        this.#canvas.focus({ preventScroll: true });
        this.#canvas.scrollIntoView({ block: "nearest" });
      });
      return button;
    };
  }

  #showTools() {
    const create = this.#listButton((index) => {
      const layer = this.#sketch.layers[index];
      this.#selectView(viewOf(layer));
      this.#gestures.startDraft(layer === this.#gestures.draft?.layer ? null : layer);
    });

    const { layers } = this.#sketch;
    syncChildren(this.#find(".tools"), layers, create, (button, layer) => {
      showListButton(button, layer, titleAmong(layers, layer), layer === this.#gestures.draft?.layer);
    });
  }

  #showShapes() {
    const create = this.#listButton((index) => {
      const { layer, shape } = this.#listedShapes[index];
      this.#selectView(viewOf(layer));
      this.#gestures.startDraft(null);
      this.#sketch.selection = { layer, shape, point: null };
    });

    const { layers, selection } = this.#sketch;
    this.#listedShapes = layers.flatMap((layer) => layer.shapes.map((shape) => ({ layer, shape })));
    syncChildren(this.#find(".shapes"), this.#listedShapes, create, (button, { layer, shape }) => {
      const name = hasNames(layer) ? shape.name.trim() || "(no name)" : titleAmong(layers, layer);
      showListButton(button, layer, name, shape === selection?.shape);
    });
  }

  #showActions() {
    const { selection, canUndo, canDeletePoint } = this.#sketch;
    const { draft, canFinish } = this.#gestures;

    this.#find(".finish").hidden = !(draft && holdsPolygons(draft.layer));
    this.#find(".finish").disabled = !canFinish;
    this.#find(".cancel").hidden = draft === null;
    this.#find(".reverse").hidden = selection?.layer.key.type !== "lines";
    this.#find(".delete-point").hidden = !canDeletePoint;
    this.#find(".delete").hidden = selection === null;
    this.#find(".undo").disabled = !canUndo && !(draft?.points.length > 0);
    this.#find(".reset").disabled = this.#changedLayers.length === 0;

    const isNamed = selection !== null && hasNames(selection.layer);
    const nameField = this.#find(".name input");
    this.#find(".name").hidden = !isNamed;
    if (isNamed && nameField.value !== selection.shape.name) {
      nameField.value = selection.shape.name;
    }
  }

  #showSnippets() {
    const owner = this.#status.cameras ? "rig" : "camera";
    syncChildren(this.#find(".snippets"), this.#changedLayers, createSnippet, (snippet, layer) => {
      const problem = problemOf(layer);
      const text = problem === "" ? layerToYAML(layer, this.#status) : "";
      const code = snippet.querySelector("pre");
      const button = snippet.querySelector("button");
      if (code.textContent !== text) {
        code.textContent = text;
        setText(button, "Copy");
      }

      code.hidden = text === "";
      button.hidden = text === "";
      setText(snippet.querySelector("p"), problem || whereToPaste(layer, owner));
      snippet.classList.toggle("refused", problem !== "");
    });

    const hasChanges = this.#changedLayers.length > 0;
    this.#wasApplied &&= !hasChanges;
    this.#find(".then").hidden = !hasChanges;
    this.#find(".applied").hidden = !this.#wasApplied;
  }

  #hint() {
    const { draft } = this.#gestures;
    const { selection } = this.#sketch;

    if (draft !== null && holdsPolygons(draft.layer)) {
      if (draft.points.length === 0) {
        return "Press each corner in turn, or drag a rectangle.";
      }
      return draft.points.length < 3 ? "Press the next corner." : "Press the next corner, or the first one to finish.";
    }
    if (draft !== null) {
      const part = draft.layer.key.type === "lines" ? "end" : "corner";
      return draft.points.length === 0 ? `Drag from one ${part} to the other.` : `Press the other ${part}.`;
    }
    if (selection !== null) {
      const addingPoints = holdsPolygons(selection.layer) ? " Drag a small dot to add a corner." : "";
      return toolOf(selection.layer).purpose + addingPoints;
    }
    const hasShapes = this.#listedShapes.length > 0;
    return hasShapes ? "Choose what to draw, or drag a shape or its points." : "Choose what to draw.";
  }
}

function showListButton(button, layer, text, isPressed) {
  setText(button, text);
  button.setAttribute("aria-pressed", isPressed);
  button.style.setProperty("--color", toolOf(layer).color);
}

function createSnippet() {
  const snippet = cloneTemplate("snippet");
  const button = snippet.querySelector("button");
  button.addEventListener("click", async () => {
    const copied = await copyTextOf(snippet.querySelector("pre"));
    setText(button, copied ? "Copied" : "Selected: copy it by hand");
  });
  return snippet;
}
