//! Lays the join graph out in columns: roots on the left, and every other table by its distance from them.
//!
//! With columns by distance, a join links neighbouring columns or stays within one, so no line runs through a box.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::report::{GraphEntity, GraphJoin, GraphTable, GraphThinned, JoinGraph};
use crate::support::format::shorten;

const MOST_NAME_CHARS: usize = 40;
const MOST_LABEL_CHARS: usize = 24;
/// Pixels per character in the monospaced type of `page.css`.
const NAME_CHAR: f64 = 7.3;
const LABEL_CHAR: f64 = 6.1;
const BOX_HEIGHT: f64 = 28.0;
const ROW_HEIGHT: f64 = 42.0;
const PADDING: f64 = 10.0;
/// The part of the gap between columns in which lines bend. The rest carries their labels.
const BEND: f64 = 44.0;

#[derive(Serialize)]
pub(crate) struct Drawing<'a> {
    /// One picture for each set of joined tables, the largest first.
    islands: Vec<Island<'a>>,
    /// The tables that take part in no join.
    alone: Vec<&'a GraphTable>,
    joins: &'a [GraphJoin],
    entities: &'a [GraphEntity],
    thinned: &'a [GraphThinned],
}

#[derive(Serialize)]
struct Island<'a> {
    width: f64,
    height: f64,
    boxes: Vec<TableBox<'a>>,
    lines: Vec<Line<'a>>,
}

#[derive(Serialize)]
struct TableBox<'a> {
    table: &'a GraphTable,
    name: String,
    /// The middle of its left side.
    x: f64,
    y: f64,
    width: f64,
}

/// Leaves the right side of one box, bends until `bend_x`, and runs level into another.
#[derive(Serialize)]
struct Line<'a> {
    join: &'a GraphJoin,
    start: (f64, f64),
    end: (f64, f64),
    bend_x: f64,
    /// Whether it returns to the right side of a box in the same column.
    loops_back: bool,
    /// Whether the parent, which the arrow points to, is at `end`.
    ends_at_parent: bool,
    /// Only the join that first reached a table is labelled, so that labels cannot collide.
    label: Option<String>,
}

#[derive(Clone, Copy)]
struct Cell {
    table: usize,
    column: usize,
    /// `None` in the first column.
    reached: Option<Reached>,
}

/// The cell and the join through which the walk first came to a table.
#[derive(Clone, Copy)]
struct Reached {
    from: usize,
    join: usize,
}

struct Links<'a> {
    graph: &'a JoinGraph,
    /// For each table: its joins, each with the table at the other end.
    of_table: Vec<Vec<(usize, usize)>>,
}

impl<'a> Drawing<'a> {
    pub(crate) fn of(graph: &'a JoinGraph) -> Self {
        let links = Links::new(graph);
        let mut seen = vec![false; graph.tables.len()];
        let (mut islands, mut alone) = (Vec::new(), Vec::new());
        for (index, table) in graph.tables.iter().enumerate() {
            if links.of_table[index].is_empty() {
                alone.push(table);
            } else if !seen[index] {
                let members: Vec<_> = links
                    .spread(&[index])
                    .into_iter()
                    .map(|cell| cell.table)
                    .collect();
                members.iter().for_each(|&member| seen[member] = true);
                islands.push(links.island(&links.spread(&links.starts(&members))));
            }
        }
        islands.sort_by_key(|island| std::cmp::Reverse(island.boxes.len()));
        Self {
            islands,
            alone,
            joins: &graph.joins,
            entities: &graph.entities,
            thinned: &graph.thinned,
        }
    }
}

impl<'a> Links<'a> {
    fn new(graph: &'a JoinGraph) -> Self {
        let index: FxHashMap<_, _> = graph
            .tables
            .iter()
            .enumerate()
            .map(|(n, table)| (&table.id, n))
            .collect();
        let mut of_table = vec![Vec::new(); graph.tables.len()];
        for (n, join) in graph.joins.iter().enumerate() {
            let (Some(&from), Some(&to)) = (index.get(&join.from), index.get(&join.to)) else {
                continue;
            };
            of_table[from].push((n, to));
            if from != to {
                of_table[to].push((n, from));
            }
        }
        Self { graph, of_table }
    }

    /// The roots among `members`, or failing that the most joined table.
    fn starts(&self, members: &[usize]) -> Vec<usize> {
        let roots: Vec<_> = members
            .iter()
            .copied()
            .filter(|&n| self.graph.tables[n].role == "root")
            .collect();
        let most_joined = members
            .iter()
            .copied()
            .max_by_key(|&n| self.of_table[n].len());
        if roots.is_empty() {
            most_joined.into_iter().collect()
        } else {
            roots
        }
    }

    /// Walks breadth first, so the result is sorted by column.
    fn spread(&self, starts: &[usize]) -> Vec<Cell> {
        let mut cells: Vec<_> = starts
            .iter()
            .map(|&table| Cell {
                table,
                column: 0,
                reached: None,
            })
            .collect();
        let mut seen: FxHashSet<_> = starts.iter().copied().collect();
        let mut from = 0;
        while let Some(&Cell { table, column, .. }) = cells.get(from) {
            for &(join, other) in self.of_table[table]
                .iter()
                .filter(|(_, other)| seen.insert(*other))
            {
                cells.push(Cell {
                    table: other,
                    column: column + 1,
                    reached: Some(Reached { from, join }),
                });
            }
            from += 1;
        }
        cells
    }

    fn island(&self, cells: &[Cell]) -> Island<'a> {
        let boxes = self.boxes(cells);
        let position: FxHashMap<_, _> = cells
            .iter()
            .enumerate()
            .map(|(n, cell)| (cell.table, n))
            .collect();
        let mut lines = Vec::new();
        for (n, cell) in cells.iter().enumerate() {
            for &(join, other) in self.of_table[cell.table]
                .iter()
                .filter(|(_, other)| position[other] >= n)
            {
                let later = position[&other];
                let label = cells[later]
                    .reached
                    .filter(|reached| reached.join == join)
                    .map(|_| self.label(join));
                lines.push(Line::new(
                    &self.graph.joins[join],
                    &boxes[n],
                    &boxes[later],
                    label,
                ));
            }
        }
        let right = boxes
            .iter()
            .map(|b| b.x + b.width)
            .chain(lines.iter().map(|line| line.bend_x))
            .fold(0.0, f64::max);
        let bottom = boxes.iter().map(|b| b.y).fold(0.0, f64::max) + BOX_HEIGHT / 2.0;
        Island {
            width: right + PADDING,
            height: bottom + PADDING,
            boxes,
            lines,
        }
    }

    /// One for each cell, in order. The boxes of a column share their width.
    fn boxes(&self, cells: &[Cell]) -> Vec<TableBox<'a>> {
        let name = |cell: &Cell| shorten(&self.graph.tables[cell.table].id, MOST_NAME_CHARS);
        let rows = rows(cells);
        let mut boxes = Vec::new();
        let mut x = PADDING;
        for column in cells.chunk_by(|a, b| a.column == b.column) {
            let labels = column
                .iter()
                .filter_map(|cell| Some(self.label(cell.reached?.join)));
            x += widest(labels, LABEL_CHAR).map_or(0.0, |label| BEND + label);
            let width = widest(column.iter().map(name), NAME_CHAR).unwrap_or_default();
            for cell in column {
                let y = PADDING + BOX_HEIGHT / 2.0 + rows[boxes.len()] as f64 * ROW_HEIGHT;
                boxes.push(TableBox {
                    table: &self.graph.tables[cell.table],
                    name: name(cell),
                    x,
                    y,
                    width,
                });
            }
            x += width;
        }
        boxes
    }

    fn label(&self, join: usize) -> String {
        shorten(&self.graph.joins[join].label, MOST_LABEL_CHARS)
    }
}

impl<'a> Line<'a> {
    fn new(
        join: &'a GraphJoin,
        first: &TableBox,
        second: &TableBox,
        label: Option<String>,
    ) -> Self {
        let right = first.x + first.width;
        let loops_back = first.x == second.x;
        // Loops leave and enter off centre, clear of the level lines and of their own other end.
        let offset = if loops_back { BOX_HEIGHT / 4.0 } else { 0.0 };
        Self {
            join,
            start: (right, first.y + offset),
            end: (if loops_back { right } else { second.x }, second.y - offset),
            bend_x: right + BEND,
            loops_back,
            ends_at_parent: join.to == second.table.id,
            label,
        }
    }
}

/// Gives each table a band of rows for all that is reached through it, so that labelled lines never cross.
fn rows(cells: &[Cell]) -> Vec<usize> {
    let mut band = vec![0; cells.len()];
    for (n, cell) in cells.iter().enumerate().rev() {
        band[n] = band[n].max(1);
        if let Some(reached) = cell.reached {
            band[reached.from] += band[n];
        }
    }
    // Thin bands go first, so that the top of a large picture is not one long line after another.
    let mut order: Vec<_> = (0..cells.len()).collect();
    order.sort_by_key(|&n| (cells[n].column, cells[n].reached.map(|_| band[n])));
    let (mut rows, mut free_in_band, mut free_at_top) =
        (vec![0; cells.len()], vec![0; cells.len()], 0);
    for n in order {
        let free = cells[n]
            .reached
            .map_or(&mut free_at_top, |reached| &mut free_in_band[reached.from]);
        rows[n] = std::mem::replace(free, *free + band[n]);
        free_in_band[n] = rows[n];
    }
    rows
}

/// The width that holds each of `texts`, with padding on both sides.
fn widest(texts: impl Iterator<Item = String>, char_width: f64) -> Option<f64> {
    let chars = texts.map(|text| text.chars().count()).max()?;
    Some((chars as f64 * char_width).ceil() + 2.0 * PADDING)
}
