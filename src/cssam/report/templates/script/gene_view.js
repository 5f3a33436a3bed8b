// Looking a gene up, and its view: the evidence in each cell type, its plots and its samples.

const MOST_SUGGESTIONS = 12;

function link(text, changes) {
  return element("a", { href: `#${new URLSearchParams(changes)}` }, text);
}

const geneLink = (gene, text = nameOf(gene)) =>
  link(text, { gene: features.ids[gene], show: "gene" });

const folded = (summary, content) =>
  content && element("details", {}, element("summary", {}, summary), content);

// The columns that any of these lists has, in the page's order.
function columnsOf(lists) {
  return data.columns
    .filter(([name]) => lists.some((list) => name in list.columns))
    .map(([name, [heading, title]]) => ({ name, heading, title }));
}

const isCalled = (row) => row.fdr <= data.levels.at(-1);

function changeWithFold({ effect, fdr, folds }) {
  if (isMissing(effect)) return "";
  const fold = +(2 ** Math.abs(effect)).toPrecision(2);
  const words =
    folds && isCalled({ fdr }) && fold > 1 && ` ${fold}-fold ${effect > 0 ? "up" : "down"}`;
  return [display(effect), element("small", {}, words)];
}

async function evidenceTable(gene, lists, withTests) {
  const rows = await Promise.all(
    lists.map(async (list) => {
      const row = (await rowReader(list))(gene);
      // The other cells of a list of any cell type repeat those of the likeliest one.
      return (
        row && {
          ...(list.pooled ? { fdr: row.fdr } : row),
          place: list.place,
          title: list.title,
          folds: list.folds,
        }
      );
    }),
  );
  const found = rows.filter(Boolean);
  const place = (row) => [
    element(
      row.fdr <= data.levels[0] ? "strong" : "span",
      { className: isCalled(row) ? "" : "unchanged" },
      row.place,
    ),
    withTests && element("small", {}, ` ${row.title}`),
  ];
  const columns = columnsOf(lists)
    .filter(({ name }) => name !== "cell_type" && found.some((row) => !isMissing(row[name])))
    .map((column) => (column.name === "effect" ? { ...column, show: changeWithFold } : column));
  return found.length ? tableOf([{ heading: "Where", show: place }, ...columns], found) : undefined;
}

function whyNoEvidence(gene) {
  const { held, tested, kept } = data.counts;
  if (gene >= kept) return "It was measured, but dropped before the analysis: see “What was done”.";
  if (data.markers.includes(gene))
    return "It was measured, but not tested in the cell types, since the proportions were estimated from it.";
  if (gene >= tested) return "It was measured, but not tested: see “What was done”.";
  if (gene >= held)
    return "It was tested, but ranks too low for this page to hold. genes.parquet has its rows.";
  return "It was measured, but not tested in this contrast: see “What was done”.";
}

// The contrast's chart holds the samples' numbers, where this one has the gene's values.
function chartOf(contrast, title, values) {
  const chart = structuredClone(contrast.chart);
  chart.rows[0].title = title;
  for (const mark of chart.rows[0].panels.flatMap((panel) => panel.marks)) {
    mark.y = mark.y.map((sample) => values[sample]);
    mark.names &&= mark.names.map(
      (name, place) => `${name}: ${mark.y[place].toFixed(data.measure.decimals)}`,
    );
  }
  return chart;
}

function samplesTable(contrast, values) {
  const rows = contrast.samples.map((sample, place) => ({
    sample: data.samples[sample],
    level: contrast.levels[place],
    value: values[sample],
  }));
  const show = ({ value }) =>
    Number.isNaN(value) ? "missing" : value.toFixed(data.measure.decimals);
  const columns = [
    { name: "sample", heading: "Sample" },
    { name: "level", heading: "Group" },
    { name: "value", heading: data.measure.value, show },
  ];
  return tableOf(columns, rows);
}

async function geneView(gene, contrast) {
  const lists = data.lists.filter((list) => list.contrast === contrast.name);
  const [leading, others, values] = await Promise.all([
    evidenceTable(
      gene,
      lists.filter((list) => list.leads),
      false,
    ),
    evidenceTable(
      gene,
      lists.filter((list) => !list.leads),
      true,
    ),
    valuesOf(gene),
  ]);
  const name = nameOf(gene);
  const units = Map.groupBy(lists, (list) => list.unit);
  const testsOf = (some) =>
    units.size > 1 ? ` (${[...new Set(some.map((list) => list.title))].join(", ")})` : "";
  const unit =
    `Change is the ${[...units].map(([words, some]) => words + testsOf(some)).join(" or the ")}, supposing that ` +
    `there is a change in that place. Bold marks an FDR of at most ${data.levels[0]}, and grey one above ` +
    `${data.levels.at(-1)}, where the change may well be chance.`;
  return [
    element("h3", {}, name, otherNames(gene)),
    leading,
    (!leading || data.markers.includes(gene)) && element("p", {}, whyNoEvidence(gene)),
    leading && element("p", { className: "quiet" }, unit),
    folded("The other tests", others),
    values &&
      chartBox(chartOf(contrast, `${name}, ${contrast.name}`, values), `${data.name}_${name}`),
    values && folded("Each sample's value", samplesTable(contrast, values)),
    !values &&
      gene < data.counts.kept &&
      element(
        "p",
        { className: "quiet" },
        "This page has no room for its samples' values. They are in expression.parquet.",
      ),
  ];
}

function notFound(word) {
  if (features.symbols.some(Boolean))
    return `“${word}” is not among the symbols and ids that were measured.`;
  return (
    `This dataset has no gene symbols, only ids such as ${features.ids[0]}, and “${word}” is not one of them. ` +
    "Look the gene up by its id, or give an `annotation` and run again."
  );
}

// The first exact match is shown. The other matches, of any word typed, are offered as links.
async function lookUp(text, contrast) {
  const whole = findGenes(text.trim());
  const words = text.split(/[\s,;]+/).filter(Boolean);
  if (!words.length) return [];
  const found =
    whole.exact.length || words.length === 1
      ? [[text.trim(), whole]]
      : words.map((word) => [word, findGenes(word)]);
  const exact = found.flatMap(([, matches]) => matches.exact);
  const sameGene =
    exact.length === 1 && features.symbols[exact[0]]
      ? findGenes(features.symbols[exact[0]]).exact
      : [];
  const close = found.flatMap(([, matches]) =>
    found.length === 1 || !matches.exact.length ? matches.close : [],
  );
  const others = [...new Set([...exact, ...sameGene, ...close.slice(0, MOST_SUGGESTIONS)])].filter(
    (gene) => gene !== exact[0],
  );
  const label = (gene) =>
    namesOf(gene)
      .slice(0, 2)
      .map((name, place) => (place ? `(${name})` : name))
      .join(" ");
  const links = element(
    "p",
    { className: "names" },
    "See also: ",
    others.map((gene) => geneLink(gene, label(gene))),
  );
  return [
    ...found
      .filter(([, matches]) => !matches.exact.length)
      .map(([word]) => element("p", {}, notFound(word))),
    others.length > MOST_SUGGESTIONS
      ? folded(`${others.length} more`, links)
      : others.length > 0 && links,
    ...(exact.length ? await geneView(exact[0], contrast) : []),
  ];
}
