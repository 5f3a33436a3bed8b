// The menus, and what they choose. The choices live in the address, so a reload keeps them.

const state = {
  gene: "",
  ...{ contrast: "", test: "", cell_type: "", direction: "both", level: "", order: "fdr", page: 0 },
  ...{ set_list: "", set_search: "", set_order: "fdr", set_page: 0 },
};

// Offers `choices` ([value, label] pairs) in a menu, and settles the state on one of them.
function offer(name, choices) {
  const labels = new Map(choices);
  if (!labels.has(state[name])) [state[name]] = labels.keys();
  for (const select of document.getElementsByName(name)) {
    select.replaceChildren(...[...labels].map(([value, label]) => new Option(label, value)));
    select.value = state[name];
    select.parentElement.hidden = labels.size < 2;
  }
}

// Each menu offers only what the menus before it leave possible.
function chooseList(contrast) {
  let lists = data.lists.filter((list) => list.contrast === contrast.name);
  offer(
    "test",
    lists.toSorted((a, b) => b.leads - a.leads).map((list) => [list.test, list.title]),
  );
  lists = lists.filter((list) => list.test === state.test);
  offer(
    "cell_type",
    lists.map((list) => [list.cell_type, list.place]),
  );
  const list = lists.find(({ cell_type }) => cell_type === state.cell_type);
  offer(
    "direction",
    Object.keys(list.called).map((side) => [side, contrast.directions[side] ?? "Either way"]),
  );
  offer("level", [["", "Any"], ...data.levels.map((level) => [String(level), `At most ${level}`])]);
  return list;
}

async function showList(list, { direction, level, order, page }) {
  const sign = { both: 0, up: 1, down: -1 }[direction];
  let rows = await rowsOf(list);
  // A list of one direction has FDRs of its own.
  if (sign)
    rows = rows
      .filter((row) => sign * row.statistic > 0)
      .map((row) => ({ ...row, fdr: row[`fdr_${direction}`] }));
  if (level) rows = rows.filter((row) => row.fdr <= Number(level));
  const names = (row) => [geneLink(row.gene), otherNames(row.gene)];
  const saved = ["feature", "symbol", ...(features.position ? ["chromosome", "position"] : [])];
  const heading = data.measure.feature.replace(/^./, (letter) => letter.toUpperCase());
  const content = {
    rows,
    columns: [
      {
        name: data.measure.by_id || !features.symbols.some(Boolean) ? "feature" : "symbol",
        heading,
        show: names,
        saved,
      },
      ...columnsOf([list]),
    ],
    constants: { contrast: list.contrast, test: list.test, list: list.place, direction },
    fileName: `${data.name}_${list.place}_${list.test}`,
  };
  showPages(byId("gene-table"), content, { order, page }, update);
  const called = list.called[direction][level];
  byId("list-remark").textContent = [
    "effect" in list.columns && `Change is the ${list.unit}.`,
    called > rows.length &&
      `This page has room for ${rows.length} of the list's ${called}. genes.parquet has them all.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function showSets(contrast) {
  const placeOf = (own) =>
    data.lists.find((list) => list.test === own.test && list.cell_type === own.cell_type)?.place ??
    own.cell_type;
  const lists = new Map(
    sets
      .filter((own) => own.contrast === contrast.name)
      .map((own) => [`${own.test} ${own.cell_type}`, own]),
  );
  offer(
    "set_list",
    [...lists].map(([key, own]) => [key, placeOf(own)]),
  );
  const list = lists.get(state.set_list) ?? { set: [] };
  const leaders = (row) =>
    row.leading_genes.split(", ").map((gene) => link(gene, { gene, show: "gene" }));
  const columns = [
    { name: "set", heading: "Pathway", show: (row) => row.set.replaceAll("_", "_\u200b") },
    { name: "statistic", heading: "Statistic", title: `Positive: ${contrast.directions.up}` },
    { name: "fdr", heading: "FDR" },
    { name: "p", heading: "p" },
    { name: "size", heading: "Genes" },
    {
      name: "leading_genes",
      heading: "Leading genes",
      show: (row) => element("span", { className: "names" }, leaders(row)),
    },
  ];
  const rounded = (name, value) =>
    typeof value === "number" && name !== "size" ? +value.toPrecision(3) : value;
  const rows = list.set
    .map((_, place) =>
      Object.fromEntries(columns.map(({ name }) => [name, rounded(name, list[name][place])])),
    )
    .filter((row) =>
      row.set
        .toLowerCase()
        .replaceAll("_", " ")
        .includes(state.set_search.toLowerCase().replaceAll("_", " ")),
    );
  const constants = { contrast: contrast.name, test: list.test, list: placeOf(list) };
  const content = { rows, columns, constants, fileName: `${data.name}_${placeOf(list)}_pathways` };
  const onChange = ({ order, page }) => update({ set_order: order, set_page: page });
  showPages(byId("set-table"), content, { order: state.set_order, page: state.set_page }, onChange);
}

// Redraws a part only if the choices that it rests on have changed.
const drawnFor = new Map();
async function redraw(part, names, draw) {
  const choices = JSON.stringify(["contrast", ...names].map((name) => String(state[name])));
  if (drawnFor.get(part) === choices) return;
  drawnFor.set(part, choices);
  await draw();
}

async function render() {
  offer(
    "contrast",
    contrasts.map(({ name }) => [name, name]),
  );
  const contrast = contrasts.find(({ name }) => name === state.contrast);
  const list = chooseList(contrast);
  await redraw("gene", ["gene"], async () => {
    byId("gene-view").replaceChildren(...(await lookUp(state.gene, contrast)).filter(Boolean));
  });
  await redraw("list", ["test", "cell_type", "direction", "level", "order", "page"], () =>
    showList(list, state),
  );
  if (sets.length)
    await redraw("sets", ["set_list", "set_search", "set_order", "set_page"], () =>
      showSets(contrast),
    );
}

// Drawing waits for unpacking, so updates take turns, lest an older one finish last.
let drawing = Promise.resolve();
function update(changes, show) {
  Object.assign(state, changes);
  for (const input of document.querySelectorAll("input[name]")) input.value = state[input.name];
  document.body.ariaBusy = true;
  const turn = (drawing = drawing.then(render, render).then(() => {
    if (turn !== drawing) return;
    history.replaceState(null, "", `#${new URLSearchParams(state)}`);
    byId(show)?.scrollIntoView();
    document.body.ariaBusy = false;
  }));
}

const choicesIn = (hash) => Object.fromEntries(new URLSearchParams(hash.slice(1)));

// A link names only what it changes, and perhaps a section to show.
function follow(hash) {
  const { show, ...changes } = choicesIn(hash);
  const known = Object.entries(changes).filter(([name]) => name in state);
  const afresh = show === "lists" ? { order: "fdr", page: 0 } : {};
  update({ ...afresh, ...Object.fromEntries(known) }, show);
}

document.addEventListener("input", ({ target: { name, value } }) => {
  const firstPage = name === "gene" ? {} : name.startsWith("set_") ? { set_page: 0 } : { page: 0 };
  update({ [name]: value, ...firstPage });
});
addEventListener("hashchange", () => follow(location.hash));
// With nothing chosen yet, the page opens on the first answer's list and its best gene.
for (const kind of ["list", "gene"])
  Object.assign(state, choicesIn(document.querySelector(`#findings a.${kind}`)?.hash ?? ""));
delete state.show;
state.gene ||= features.ids[0];
follow(location.hash);
