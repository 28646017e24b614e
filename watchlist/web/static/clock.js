// A worker that ticks at the interval that it is sent.
onmessage = ({ data }) => setInterval(() => postMessage(null), data);
