// What another package's page imports, as "yizhan". These names are promised: see docs/plugins.md.

export { api, Button, Card, Empty, Form, Heading, Loaded, Table, TextField, Time, toast, useResource } from "#console";
export { translator } from "../lib/language";
