"""Where packets come from: files, RTSP, HTTP and local cameras."""
