/* Preloaded, this makes /dev/zero a USB camera with raw frames, which behaves as FAKE_CAMERA says:
 * a letter for each frame, and the last for ever. "." is good, "b" a bad buffer, "s" a stall, and
 * "u" is unplugged. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const unsigned SIZES[][2] = {{320, 240}, {1280, 720}, {2560, 1440}};
static unsigned width = 320, height = 240, frames;

static int fail(int number) { errno = number; return -1; }

static int dequeue(int fd, struct v4l2_buffer *buffer) {
  const char *script = getenv("FAKE_CAMERA");
  char event = script[frames < strlen(script) ? frames : strlen(script) - 1];
  struct timespec now;
  if (event == 'u') return fail(ENODEV);
  if (event == 's' && fcntl(fd, F_GETFL) & O_NONBLOCK) return fail(EAGAIN);
  while (event == 's') pause();
  usleep(20000);
  clock_gettime(CLOCK_MONOTONIC, &now);
  buffer->index = frames++ % 8;
  buffer->flags = event == 'b' ? V4L2_BUF_FLAG_ERROR : 0;
  buffer->bytesused = width * height * 2;
  buffer->timestamp = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  return 0;
}

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  void *data = va_arg(arguments, void *);
  va_end(arguments);
  struct v4l2_frmsizeenum *size = data;
  struct v4l2_format *format = data;
  if (_IOC_TYPE(request) != 'V')
    return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(fd, request, data);
  switch ((unsigned)request) {
  case VIDIOC_QUERYCAP:
    ((struct v4l2_capability *)data)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
    return 0;
  case VIDIOC_ENUM_FRAMESIZES:
    if (size->pixel_format != V4L2_PIX_FMT_YUYV || size->index > 2) return fail(EINVAL);
    size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
    size->discrete = (struct v4l2_frmsize_discrete){SIZES[size->index][0], SIZES[size->index][1]};
    return 0;
  case VIDIOC_S_FMT:
    width = format->fmt.pix.width, height = format->fmt.pix.height; /* Falls through. */
  case VIDIOC_G_FMT:
    format->fmt.pix = (struct v4l2_pix_format){width, height, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE};
    return 0;
  case VIDIOC_G_PARM:
    ((struct v4l2_streamparm *)data)->parm.capture.timeperframe = (struct v4l2_fract){1, 50};
    return 0;
  case VIDIOC_REQBUFS:
    ((struct v4l2_requestbuffers *)data)->count = 8;
    return 0;
  case VIDIOC_QUERYBUF:
    ((struct v4l2_buffer *)data)->length = width * height * 2;
    return 0;
  case VIDIOC_DQBUF:
    return dequeue(fd, data);
  case VIDIOC_G_STD:
    return fail(ENOTTY);
  default:
    return 0;
  }
}
