// Pages are built from nodes, so text stays text. The content security policy makes innerHTML throw.

const SVG = "http://www.w3.org/2000/svg";

function build(name, create, parts) {
  const [tag, ...classes] = name.split(".");
  const node = create(tag || "div");
  if (classes.length) node.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key === "class") node.classList.add(...value.split(" ").filter(Boolean));
    else if (key === "style") Object.assign(node.style, value);
    else node.setAttribute(key, value === true ? "" : value);
  }
  return fill(node, parts);
}

/** h("a.button", { href, onclick }, ...children). The attributes are optional. */
export const h = (name, ...parts) => build(name, (tag) => document.createElement(tag), parts);
export const svg = (name, ...parts) => build(name, (tag) => document.createElementNS(SVG, tag), parts);

/** Replaces a node's children. Lists are flattened, and null, undefined and false are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const { prose } = window.oldPages;

const ICONS = {
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  menu: "M4 7h16M4 12h16M4 17h16",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M8 8h8v8H8z",
  attach: "M20 11l-8.5 8.500a5 5 0 0 1-7-7L13 4a3.3 3.3 0 0 1 4.7 4.700L9.5 17a1.7 1.7 0 0 1-2.4-2.400L15 7",
  file: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  remove: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  branch: "M7 4v16M7 14c0-4 10-2 10-9M14 7l3-3 3 3",
  history: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 7v5l3 2",
  theme: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 3v18M12 8l7-1M12 12h9M12 16l7 1",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
};

/** By name, or as path data on a 24 by 24 grid. */
export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] ?? name }));
