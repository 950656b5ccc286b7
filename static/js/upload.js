// The import page: gathers what is dropped or picked, and sends it in one request. See exchange/uploads.py.

import { byId, element } from "./dom.js";

/** @typedef {{path: string, file: File}} Item */

const form = /** @type {HTMLFormElement} */ (byId("upload"));
/** By the name of the folder or file that the user chose. @type {Map<string, Item[]>} */
const chosen = new Map();
/** @type {XMLHttpRequest | null} */
let request = null;

/** @param {Item[]} items */
const bytesOf = (items) => items.reduce((sum, { file }) => sum + file.size, 0);

/** Readers pass over hidden files, and a checkout's `.git` can be most of a folder. @param {string} name */
const isHidden = (name) => name.startsWith(".");

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["bytes", "KB", "MB", "GB"][power]}`;
}

/** @param {string} text */
function refuse(text) {
  byId("refusal").textContent = text;
  byId("refusal").hidden = !text;
}

/** @param {Item[]} items */
function choose(items) {
  const wanted = items.filter(({ path }) => !path.split("/").slice(1).some(isHidden));
  const groups = Map.groupBy(wanted, ({ path }) => path.split("/")[0]);
  const again = [...groups.keys()].find((name) => chosen.has(name));
  for (const [name, group] of groups) chosen.set(name, group);
  refuse(!wanted.length ? "There are no files in that." : again ? `“${again}” has replaced the earlier one of that name.` : "");
  show();
}

function show() {
  const rows = [...chosen].map(([name, items]) => {
    const remove = element("button", { type: "button", class: "quiet", "aria-label": `Remove ${name}` }, "Remove");
    remove.addEventListener("click", () => {
      chosen.delete(name);
      show();
    });
    const files = items[0].path === name ? "" : `${items.length.toLocaleString("en")} file${items[1] ? "s" : ""} · `;
    const amount = element("span", { class: "muted nowrap" }, files + size(bytesOf(items)));
    return element("li", {}, element("strong", {}, name), amount, remove);
  });
  byId("chosen").replaceChildren(...rows);
  byId("chosen").hidden = !rows.length;
  byId("send").toggleAttribute("disabled", !rows.length);
  byId("controls").toggleAttribute("disabled", Boolean(request));
  byId("sending").hidden = !request;
}

/** @param {FileSystemEntry} entry @returns {Promise<Item[]>} */
async function itemsOf(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  // A reader gives a hundred entries at a time.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    found.push(...(await Promise.all(batch.filter(({ name }) => !isHidden(name)).map(itemsOf))));
  }
  return found.flat();
}

/** @param {DataTransfer} transfer */
async function chooseDropped(transfer) {
  const pending = [...transfer.items]
    .filter(({ kind }) => kind === "file")
    .map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry ? itemsOf(entry) : [{ path: file.name, file }];
    });
  try {
    choose((await Promise.all(pending)).flat());
  } catch (error) {
    refuse(`That cannot be read. ${error.message}`);
  }
}

function send() {
  const items = [...chosen.values()].flat();
  const most = Number(form.dataset.mostBytes);
  if (bytesOf(items) > most) return refuse(`That is ${size(bytesOf(items))}, and an upload holds at most ${size(most)}.`);

  const body = new FormData(form);
  for (const { path, file } of items) body.append(`path:${path}`, file, "file");
  body.append("end", "1");

  request = new XMLHttpRequest(); // Unlike fetch, it tells how much has been sent.
  request.open("POST", form.action);
  request.responseType = "json";
  request.upload.addEventListener("progress", ({ loaded, total }) => showSent(loaded, total));
  request.addEventListener("load", () => answered(request));
  request.addEventListener("error", () => refuse("The upload broke off. Check the connection, and that the files are not changing."));
  request.addEventListener("loadend", () => {
    request = null;
    show();
  });
  request.send(body);
  refuse("");
  showSent(0, bytesOf(items));
  show();
}

/** @param {number} loaded @param {number} total */
function showSent(loaded, total) {
  Object.assign(byId("bar"), { max: total || 1, value: loaded });
  byId("sent").textContent = `Uploading ${size(loaded)} of ${size(total)}. Keep this page open.`;
}

/** @param {XMLHttpRequest} answer */
function answered({ status, response }) {
  if (status === 201) {
    request = null;
    location.assign(response.url);
  } else if (response?.detail) {
    refuse(response.detail);
  } else if (status === 200 || status === 403) {
    refuse("Your sign-in has ended. Reload the page, and upload again.");
  } else {
    refuse(`The server refused the upload (status ${status}).`);
  }
}

for (const button of form.querySelectorAll("[data-opens]")) {
  const input = /** @type {HTMLInputElement} */ (byId(button.getAttribute("data-opens")));
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    choose([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
    input.value = "";
  });
}

// The whole window takes a drop, since a near miss would make the browser open the file instead.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  byId("drop").classList.toggle("over", !request);
});
addEventListener("dragleave", (event) => event.relatedTarget || byId("drop").classList.remove("over"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  byId("drop").classList.remove("over");
  if (!request) chooseDropped(event.dataTransfer);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send();
});
byId("cancel").addEventListener("click", () => request?.abort());
addEventListener("beforeunload", (event) => request && event.preventDefault());
