// What /api/setup gives.

export interface Price {
  input: number;
  output: number;
  cached_input: number | null;
  cache_write: number | null;
}

export interface Configured {
  name: string;
  /** A channel's type, or a model's name at its provider. */
  kind: string;
  price: Price | null;
  allow: string[];
}

export interface Preset {
  name: string;
  title: string;
  base_url: string;
  model: string;
  key_variable: string | null;
}

export interface SetupState {
  progress: "begun" | "done" | null;
  passages: number;
  models: Configured[];
  channels: Configured[];
  presets: Preset[];
  model_apis: string[];
  channel_types: string[];
}

export interface AddProps {
  state: SetupState;
  onSaved: () => unknown;
}

export function unusedName(wanted: string, taken: Configured[]) {
  let name = wanted;
  for (let count = 2; taken.some((each) => each.name === name); count++) name = `${wanted}-${count}`;
  return name;
}
