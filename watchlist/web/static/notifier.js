// Phones show notifications only through a service worker. A tap on one brings the page forward.
addEventListener("notificationclick", (event) => {
  event.notification.close();
  const pages = clients.matchAll({ type: "window", includeUncontrolled: true });
  event.waitUntil(pages.then(([page]) => (page ? page.focus() : clients.openWindow("/"))));
});
