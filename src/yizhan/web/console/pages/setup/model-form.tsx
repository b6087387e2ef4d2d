// Tries and adds a model, for the first run and for Settings.

import { useState } from "preact/hooks";
import { api, Button, NumberField, Refused, SelectField, TextField } from "#console";
import { TestedForm } from "#console/ui/tested-form";
import { t } from "#words";
import { type AddProps, type Preset, type Price, unusedName } from "./state";

const APIS: Record<string, string> = {
  chat: t("OpenAI-compatible"),
  responses: "OpenAI Responses",
  anthropic: "Anthropic Messages",
  ollama: "Ollama",
};

export type TypedPrice = Record<keyof Price, number | null>;

export const PriceFields = ({ price }: { price?: Price | null }) => (
  <fieldset class="group">
    <legend>{t("Prices for a million tokens")}</legend>
    <div class="field-row">
      <NumberField name="price.input" label={t("Input")} min={0} initial={price?.input} />
      <NumberField name="price.output" label={t("Output")} min={0} initial={price?.output} />
      <NumberField name="price.cached_input" label={t("Cached input")} min={0} initial={price?.cached_input} />
      <NumberField name="price.cache_write" label={t("Cache write")} min={0} initial={price?.cache_write} />
    </div>
    <small class="muted">{t("Optional. Without them, costs are not known. Use one currency for all models.")}</small>
  </fieldset>
);

/** Null if none was given. */
export function priceOf(typed: TypedPrice) {
  if (Object.values(typed).every((value) => value === null)) return null;
  const message = t("Give both the input and the output price, or no prices.");
  const lacking = (["input", "output"] as const).filter((key) => typed[key] === null);
  if (lacking.length)
    throw new Refused(message, 422, Object.fromEntries(lacking.map((key) => [`price.${key}`, message])));
  return typed;
}

interface Offered {
  name: string;
  context_tokens: number | null;
}

function ProviderForm({ state, onSaved, preset }: AddProps & { preset?: Preset }) {
  const [typed, setTyped] = useState({
    api: state.model_apis[0] ?? "",
    base_url: preset?.base_url ?? "",
    api_key: "",
    model: preset?.model ?? "",
  });
  const [offered, setOffered] = useState<Offered[]>();
  const bound = (key: keyof typeof typed) => ({
    value: typed[key],
    onChange: (value: string) => setTyped((before) => ({ ...before, [key]: value })),
  });

  const entry = (price: TypedPrice | null = null) => ({
    ...(preset ? { preset: preset.name } : { api: typed.api }),
    name: unusedName(preset?.name ?? "main", state.models),
    base_url: typed.base_url.trim(),
    api_key: typed.api_key.trim(),
    model: typed.model.trim(),
    context_tokens: offered?.find(({ name }) => name === typed.model.trim())?.context_tokens,
    price: price && priceOf(price),
  });
  const listModels = async () => setOffered(await api.post<Offered[]>("/api/setup/models/offered", entry()));
  const variable = `\${${preset?.key_variable ?? "MODEL_API_KEY"}}`;

  return (
    <TestedForm<{ price: TypedPrice }>
      test={({ price }) => api.post("/api/setup/models/test", entry(price))}
      save={({ price }) => api.post("/api/setup/models", entry(price)).then(onSaved)}
    >
      {!preset && (
        <SelectField
          name="api"
          label={t("Kind of API")}
          options={state.model_apis.map((name) => [name, APIS[name] ?? name])}
          {...bound("api")}
        />
      )}
      <TextField
        name="base_url"
        label={t("Address")}
        required
        code
        placeholder="https://api.example.com/v1"
        {...bound("base_url")}
      />
      <TextField
        name="api_key"
        label={t("API key")}
        type="password"
        required={Boolean(preset?.key_variable)}
        hint={t("It is kept in config.yaml. To use an environment variable, write {variable}.", { variable })}
        {...bound("api_key")}
      />
      <TextField name="model" label={t("Model name")} required code {...bound("model")} />
      <div>
        <Button small label={t("List the provider's models")} disabled={!typed.base_url.trim()} onClick={listModels} />
      </div>
      {offered?.length === 0 && (
        <p class="muted" role="status">
          {t("The provider lists no models.")}
        </p>
      )}
      {offered?.length ? (
        <SelectField label={t("On offer")} options={offered.map(({ name }) => [name, name])} {...bound("model")} />
      ) : null}
      <PriceFields />
    </TestedForm>
  );
}

export function ModelForm(props: AddProps) {
  const { presets } = props.state;
  const [chosen, setChosen] = useState(presets[0]?.name ?? "other");
  const options = {
    ...Object.fromEntries(presets.map(({ name, title }) => [name, title])),
    other: t("Another provider"),
  };
  return (
    <div class="form">
      <SelectField label={t("Provider")} options={options} value={chosen} onChange={setChosen} />
      <ProviderForm key={chosen} {...props} preset={presets.find(({ name }) => name === chosen)} />
    </div>
  );
}
