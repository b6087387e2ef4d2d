// A layered layout, top to bottom. An edge that skips layers gets a lane of its own in each, so it crosses no box.

export const BOX = { width: 164, height: 64 };
const LANE = 14, GAP_X = 22, GAP_Y = 48, MARGIN = 6, SWEEPS = 4;

/** Each node lies just below the lowest of those that feed it. */
function depthsOf(nodes) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const unmet = new Map(nodes.map(({ id }) => [id, 0])), depths = new Map(unmet);
  for (const { target } of nodes.flatMap((node) => node.outgoing)) unmet.set(target, unmet.get(target) + 1);
  const ready = nodes.filter(({ id }) => !unmet.get(id));
  for (const node of ready) {
    for (const { target } of node.outgoing) {
      depths.set(target, Math.max(depths.get(target), depths.get(node.id) + 1));
      unmet.set(target, unmet.get(target) - 1);
      if (!unmet.get(target)) ready.push(byId.get(target));
    }
  }
  return depths;
}

const mean = (numbers) => numbers.reduce((sum, each) => sum + each, 0) / numbers.length;

/** Orders a layer by where its neighbours on one side are, and packs it as close to them as it fits. */
function arrange(layer, side) {
  for (const slot of layer) slot.wish = slot[side].length ? mean(slot[side].map(({ x }) => x)) : slot.x;
  layer.sort((a, b) => a.wish - b.wish);
  let edge = -Infinity;
  for (const slot of layer) {
    slot.x = Math.max(slot.wish, edge + slot.width / 2);
    edge = slot.x + slot.width / 2 + GAP_X;
  }
  const drift = mean(layer.map(({ x, wish }) => x - wish));
  for (const slot of layer) slot.x -= drift;
}

/** Gives each node's box by id, and one edge for each pair of joined nodes. A slot's x is its middle and its y its top. */
export function layOut(nodes) {
  const depths = depthsOf(nodes), layers = [];
  function slot(depth, width) {
    const made = { x: 0, y: MARGIN + depth * (BOX.height + GAP_Y), width, above: [], below: [] };
    (layers[depth] ??= []).push(made);
    return made;
  }
  const boxes = new Map(nodes.map(({ id }) => [id, slot(depths.get(id), BOX.width)]));
  const edges = nodes.flatMap(({ id: source, outgoing }) =>
    [...Map.groupBy(outgoing, ({ target }) => target)].map(([target, arrows]) => {
      const lanes = Array.from({ length: depths.get(target) - depths.get(source) - 1 }, (_, at) => slot(depths.get(source) + at + 1, LANE));
      const slots = [boxes.get(source), ...lanes, boxes.get(target)];
      slots.slice(1).forEach((lower, at) => {
        lower.above.push(slots[at]);
        slots[at].below.push(lower);
      });
      return { source, target, arrows, slots };
    }),
  );
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? layers.toReversed() : layers) arrange(layer, sweep % 2 ? "below" : "above");
  }
  const left = Math.min(...layers.map(([first]) => first.x - first.width / 2)) - MARGIN;
  for (const each of layers.flat()) each.x -= left;
  const width = Math.max(...layers.map((layer) => layer.at(-1).x + layer.at(-1).width / 2)) + MARGIN;
  return { boxes, edges, width, height: layers.at(-1)[0].y + BOX.height + MARGIN };
}
