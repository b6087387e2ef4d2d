export { EditorPage } from "./editor";
export { RunPage } from "./run";
