// What every part of the page shares. Text from the data goes in as text, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

function save(blob, name) {
  element("a", { href: URL.createObjectURL(blob), download: name }).click();
}

// The inverse of packing.py's `_pack`.
async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function unpackJson(base64) {
  return JSON.parse(new TextDecoder().decode(await unpack(base64)));
}

// A table or picture that is wider than the screen says so.
const overflows = new ResizeObserver((entries) => {
  for (const box of entries.map(({ target }) => target.parentElement).filter(Boolean)) {
    box.classList.toggle("overflows", box.scrollWidth > box.clientWidth + 1);
  }
});
for (const content of document.querySelectorAll(".scroll > *")) overflows.observe(content);

// Paper cannot be clicked, so what is folded away opens for printing.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
