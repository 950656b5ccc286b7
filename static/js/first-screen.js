// Decodes the page's first screenshot while the rest of the page is still loading.

export const url = document.querySelector("script[data-first-screen]")?.dataset.firstScreen;

/** @param {string} address @returns {Promise<Blob>} */
export async function fetchFile(address) {
  const response = await fetch(address, { redirect: "error" });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response.blob();
}

/** Null if it could not be had. @type {Promise<ImageBitmap | null> | undefined} */
export const picture = url && fetchFile(url).then(createImageBitmap).catch(() => null);
