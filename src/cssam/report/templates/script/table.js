// Tables. A column has a `name`, a `heading` and perhaps a `title` and its own way to `show` a row.

const PAGE_SIZE = 15;

function isMissing(value) {
  return value === undefined || value === null || value === "" || Number.isNaN(value);
}

function display(value) {
  if (isMissing(value)) return "";
  if (typeof value !== "number") return String(value);
  const text = value && Math.abs(value) < 1e-4 ? value.toExponential() : String(value);
  return text.replace(/^-/, "−");
}

function tableOf(columns, rows, headingOf = (column) => column.heading) {
  const className = (column) =>
    rows.some((row) => typeof row[column.name] === "number") ? "number" : "";
  const heading = (column) =>
    element(
      "th",
      { scope: "col", className: className(column), title: column.title ?? "" },
      headingOf(column),
    );
  const cell = (row, column) =>
    element(
      "td",
      { className: className(column) },
      column.show ? column.show(row) : display(row[column.name]),
    );
  const table = element(
    "table",
    {},
    element("thead", {}, element("tr", {}, columns.map(heading))),
    element(
      "tbody",
      {},
      rows.map((row) =>
        element(
          "tr",
          {},
          columns.map((column) => cell(row, column)),
        ),
      ),
    ),
  );
  overflows.observe(table);
  return element("div", { className: "scroll" }, table);
}

// Empty cells go last either way, and ties go to the larger statistic.
function sortRows(rows, name, rising) {
  const collator = new Intl.Collator("en", { numeric: true });
  return rows.sort((first, second) => {
    const [a, b] = [first[name], second[name]];
    const order =
      isMissing(a) || isMissing(b)
        ? isMissing(a) - isMissing(b)
        : (typeof a === "string" ? collator.compare(a, b) : a - b) * (rising ? 1 : -1);
    return order || Math.abs(second.statistic) - Math.abs(first.statistic);
  });
}

function csvCell(value) {
  if (value === null || typeof value === "number") return value ?? "";
  // A spreadsheet would run text that starts like a formula, even inside quotes.
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

// Both files are made from the very rows and numbers that the screen shows.
async function saveRows(format, { rows, columns, constants, fileName }) {
  const names = columns.flatMap((column) => column.saved ?? column.name);
  const { mark } = document.body.dataset;
  const fixed = mark ? { ...constants, data: mark } : constants;
  const cells = [
    [...names, ...Object.keys(fixed)],
    ...rows.map((row) => [
      ...names.map((name) => (isMissing(row[name]) ? null : row[name])),
      ...Object.values(fixed),
    ]),
  ];
  // The byte order mark tells Excel that a CSV file is UTF-8.
  const blob =
    format === "xlsx"
      ? await writeXlsxFile(cells, { stickyRowsCount: 1 }).toBlob()
      : new Blob([`\ufeff${cells.map((line) => line.map(csvCell).join(",")).join("\r\n")}\r\n`], {
          type: "text/csv",
        });
  save(blob, `${fileName}.${format}`);
}

// A table with pages, sorting and downloads. `order` is a column's name, after "-" if it falls.
function showPages(place, content, { order, page }, onChange) {
  const { rows, columns } = content;
  const [sorted, rising] = [order.replace(/^-/, ""), !order.startsWith("-")];
  const first = Math.min(page, Math.max(Math.ceil(rows.length / PAGE_SIZE) - 1, 0)) * PAGE_SIZE;
  const shown = sortRows(rows, sorted, rising).slice(first, first + PAGE_SIZE);
  const button = (label, onclick, more) =>
    element("button", { type: "button", onclick, ...more }, label);
  const sorter = ({ name, heading }) => {
    const onclick = () =>
      onChange({ order: name === sorted && rising ? `-${name}` : name, page: 0 });
    return button(heading + (name !== sorted ? "" : rising ? "\u00a0↑" : "\u00a0↓"), onclick);
  };
  const turn = (step) => () => onChange({ order, page: first / PAGE_SIZE + step });
  const status = `${first + 1}–${first + shown.length} of ${rows.length.toLocaleString("en")}`;
  const controls = element(
    "div",
    { className: "controls" },
    button("Previous", turn(-1), { disabled: first === 0 }),
    button("Next", turn(1), { disabled: first + PAGE_SIZE >= rows.length }),
    element("span", { className: "quiet grow", role: "status" }, status),
    button("Save for Excel", () => saveRows("xlsx", content)),
    button("Save as CSV", () => saveRows("csv", content)),
  );
  // A keyboard's user keeps their place, although the buttons are made anew.
  const focused = [...place.querySelectorAll("button")].indexOf(document.activeElement);
  const none = element("p", { role: "status" }, "Nothing passes these filters. Try a looser FDR.");
  place.replaceChildren(...(rows.length ? [tableOf(columns, shown, sorter), controls] : [none]));
  place.querySelectorAll("button")[focused]?.focus();
}
