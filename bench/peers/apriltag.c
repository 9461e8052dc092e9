// Runs libapriltag on one thread, for the benchmark and as the tests' reference.
//
// Usage: apriltag DECIMATE HAMMING FAMILY...
//
// Each image on stdin is a line "width height fx fy cx cy size" and then its grey bytes. For each
// it prints a line of JSON with the time taken and the tags, which have poses unless size is 0.
// Pixel centres lie on whole numbers both ways, where libapriltag has them at +0.5.

#include <apriltag/apriltag.h>
#include <apriltag/apriltag_pose.h>
#include <apriltag/tag16h5.h>
#include <apriltag/tag25h9.h>
#include <apriltag/tag36h11.h>
#include <apriltag/tagCircle21h7.h>
#include <apriltag/tagStandard41h12.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static _Noreturn void fail(const char* message) {
  fprintf(stderr, "apriltag: %s\n", message);
  exit(1);
}

static void* zeroed(size_t count, size_t size) {
  void* memory = calloc(count + 1, size);
  if (!memory) fail("out of memory");
  return memory;
}

static apriltag_family_t* family(const char* name) {
  apriltag_family_t* all[] = {tag36h11_create(), tag25h9_create(), tag16h5_create(),
                              tagStandard41h12_create(), tagCircle21h7_create()};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
    if (strcmp(all[i]->name, name) == 0) return all[i];
  }
  fail("there is no such family");
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

// What is not finite is printed as 0, which JSON can hold.
static void print_three(const double* v, const char* after) {
  for (int i = 0; i < 3; i++) printf("%c%.9g", i ? ',' : '[', isfinite(v[i]) ? v[i] : 0);
  printf("]%s", after);
}

static void print_tag(const apriltag_detection_t* d, apriltag_pose_t pose) {
  printf("{\"family\":\"%s\",\"id\":%d,\"hamming\":%d,\"margin\":%g,\"corners\":[", d->family->name,
         d->id, d->hamming, d->decision_margin);
  for (int i = 0; i < 4; i++) {
    printf("[%.4f,%.4f]%s", d->p[i][0] - 0.5, d->p[i][1] - 0.5, i < 3 ? "," : "]");
  }
  if (pose.R) {
    printf(",\"r\":[");
    for (int row = 0; row < 3; row++) print_three(pose.R->data + 3 * row, row < 2 ? "," : "]");
    printf(",\"t\":");
    print_three(pose.t->data, "");
  }
  printf("}");
}

static void process(apriltag_detector_t* detector, image_u8_t* image,
                    apriltag_detection_info_t info) {
  double start = microseconds();
  zarray_t* found = apriltag_detector_detect(detector, image);
  int count = zarray_size(found);
  apriltag_pose_t* poses = zeroed(count, sizeof *poses);
  for (int i = 0; i < count && info.tagsize > 0; i++) {
    zarray_get(found, i, &info.det);
    estimate_tag_pose(&info, &poses[i]);
  }
  printf("{\"us\":%.1f,\"tags\":[", microseconds() - start);

  for (int i = 0; i < count; i++) {
    zarray_get(found, i, &info.det);
    if (i) printf(",");
    print_tag(info.det, poses[i]);
    // Debian's build does not export matd_destroy. A matrix is one allocation.
    free(poses[i].R);
    free(poses[i].t);
  }
  printf("]}\n");
  free(poses);
  apriltag_detections_destroy(found);
}

int main(int argc, char** argv) {
  if (argc < 4) fail("usage: apriltag DECIMATE HAMMING FAMILY...");
  apriltag_detector_t* detector = apriltag_detector_create();
  detector->nthreads = 1;
  detector->quad_decimate = atof(argv[1]);
  for (int i = 3; i < argc; i++) {
    apriltag_detector_add_family_bits(detector, family(argv[i]), atoi(argv[2]));
  }

  for (char line[256]; fgets(line, sizeof line, stdin);) {
    int width, height;
    apriltag_detection_info_t info = {0};
    int fields = sscanf(line, "%d %d %lf %lf %lf %lf %lf", &width, &height, &info.fx, &info.fy,
                        &info.cx, &info.cy, &info.tagsize);
    if (fields != 7 || width < 1 || height < 1) fail("an image's header is malformed");
    info.cx += 0.5;
    info.cy += 0.5;
    image_u8_t image = {width, height, width, zeroed(height, width)};
    if (fread(image.buf, width, height, stdin) != (size_t)height) fail("an image is cut short");
    process(detector, &image, info);
    free(image.buf);
  }
}
