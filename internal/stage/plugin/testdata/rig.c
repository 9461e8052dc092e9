// This plugin reports the first bytes of the last camera of a rig.
#include <stddef.h>

#include "zerocam.h"

static const char *const values[] = {"count", "own", "red", NULL};

static const char *open_plugin(const zerocam_setup *setup, void **state) {
  return setup->rig.cameras[1].width == 2 && setup->rig.inputs[1].stride == 6 ? NULL : "the sizes are wrong";
}

static const char *run_cpu(void *state, const zerocam_frame *frame) {
  const zerocam_rig *rig = ZEROCAM_RIG_OF(frame);
  const unsigned char *rgb = rig->inputs[rig->count - 1].pixels;
  frame->values[0] = rig->count;
  frame->values[1] = rig->cameras[rig->count - 1].planes[0][0];
  frame->values[2] = rgb[0];
  return NULL;
}

const zerocam_plugin *zerocam_describe_plugin(void) {
  static const zerocam_plugin plugin = {
      .abi_version = ZEROCAM_ABI_VERSION,
      .flags = ZEROCAM_READS_RIG_CAMERAS | ZEROCAM_READS_RIG_INPUTS,
      .values = values,
      .open = open_plugin,
      .run_cpu = run_cpu,
  };
  return &plugin;
}
