// What a plugin's page imports. These names are promised: see docs/plugins.md.

export { api } from "./lib/api.js";
export { h } from "./lib/dom.js";
export { button, card, heading } from "./lib/ui.js";
export { t } from "./lib/words.js";
