// Once the sign-in has expired, htmx is redirected to the sign-in page, and would swap that in for a fragment.
document.addEventListener("htmx:beforeSwap", (event) => {
  const { xhr, requestConfig } = event.detail;
  if (!xhr.responseURL || new URL(xhr.responseURL).pathname !== "/sign-in") return;
  event.preventDefault();
  // A search is a whole page, so signing in can lead back to it as it was typed.
  if (requestConfig.elt.matches("[role=search]")) location.assign(xhr.responseURL);
  else location.reload();
});
