// A table that sorts by any column and grows a page at a time.
//
// A column is {title, cell(row), key(row), kind}: `key` makes it sortable, and `kind` is a class.
// The options are `id`, `kind`, `pageSize`, `sortBy` (a column), `open(row)` for a click,
// `studyOf(row)` to highlight the chosen study's rows, and `below(row)` for a second line.

class Table {
  constructor(columns, rows, options = {}) {
    this.columns = columns.filter(Boolean);
    this.options = { pageSize: 25, kind: "cards", ...options };
    this.sortBy = options.sortBy;
    this.direction = 1;
    this.node = div();
    this.show(rows);
  }

  show(rows) {
    this.rows = rows;
    this.limit = this.options.pageSize;
    this.draw();
  }

  /** Rows without a key come last in both directions. */
  sorted() {
    if (!this.sortBy) return this.rows;
    const keyed = this.rows.map((row) => [this.sortBy.key(row), row]);
    const hasKey = ([key]) => key !== null && key !== undefined;
    return keyed.filter(hasKey).sort(([a], [b]) => this.direction * compareValues(a, b))
      .concat(keyed.filter((entry) => !hasKey(entry))).map(([, row]) => row);
  }

  header(column, index) {
    const sort = () => {
      this.direction = this.sortBy === column ? -this.direction : 1;
      this.sortBy = column;
      this.draw();
      this.node.querySelectorAll("th")[index].firstChild.focus();
    };
    const order = this.direction > 0 ? "ascending" : "descending";
    return element(`th.${column.kind || ""}`,
      { scope: "col", ariaSort: this.sortBy === column ? order : null },
      column.key ? button("", sort, column.title) : column.title);
  }

  lines(row) {
    const { open, studyOf, below } = this.options;
    const cells = this.columns.map((column) => {
      const cell = element(`td.${column.kind || ""}`, {}, column.cell(row));
      cell.dataset.label = column.title;
      return cell;
    });
    const lines = [element("tr", {}, cells)];
    if (below)
      lines.push(element("tr.below", {}, element("td", { colSpan: cells.length }, below(row))));
    for (const line of open ? lines : []) {
      line.classList.add("opens");
      line.onclick = () => getSelection().isCollapsed && open(row);
      if (!studyOf) continue;
      line.dataset.study = studyOf(row).id;
      line.classList.toggle("chosen", studyOf(row) === chosenStudy);
    }
    return lines;
  }

  draw() {
    const { id = "", kind, pageSize } = this.options;
    const more = () => {
      this.limit += 4 * pageSize;
      this.draw();
    };
    const scrolled = this.node.firstChild ? this.node.firstChild.scrollLeft : 0;
    fill(this.node,
      element("div.scroll", {}, element(`table.${kind}`, { id },
        element("thead", {}, element("tr", {}, this.columns.map(this.header, this))),
        element("tbody", {}, this.sorted().slice(0, this.limit).map(this.lines, this)))),
      this.rows.length === 0 && caption("Nothing matches."),
      this.rows.length > this.limit && element("div.controls", {},
        button("button", more, "Show more"),
        muted(`${formatCount(this.limit)} of ${formatCount(this.rows.length)}`)));
    this.node.firstChild.scrollLeft = scrolled;
  }
}
