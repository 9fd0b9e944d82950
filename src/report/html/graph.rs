//! Lays the join graph out in columns: roots on the left, and every other table by its distance from them.
//!
//! With columns by distance, a join links neighbouring columns or stays within one, so no line runs through a box.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::report::outline::shorten;
use crate::report::{GraphJoin, GraphTable, JoinGraph};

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
pub struct Drawing<'a> {
    /// One picture for each set of joined tables, the largest first.
    islands: Vec<Island<'a>>,
    /// The tables that take part in no join.
    alone: Vec<&'a GraphTable>,
    joins: &'a [GraphJoin],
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
    /// Only the join that placed a table is labelled, so that labels cannot collide.
    label: Option<String>,
}

#[derive(Clone, Copy)]
struct Cell {
    column: usize,
    row: usize,
    placed_by: Option<usize>,
}

struct Links<'a> {
    graph: &'a JoinGraph,
    /// For each table: its joins, each with the table at the other end.
    of_table: Vec<Vec<(usize, usize)>>,
}

impl<'a> Drawing<'a> {
    pub fn of(graph: &'a JoinGraph) -> Self {
        let links = Links::new(graph);
        let mut seen = vec![false; graph.tables.len()];
        let (mut islands, mut alone) = (Vec::new(), Vec::new());
        for (index, table) in graph.tables.iter().enumerate() {
            if links.of_table[index].is_empty() {
                alone.push(table);
            } else if !seen[index] {
                let members: Vec<_> = links.spread(&[index]).into_iter().map(|(member, _)| member).collect();
                members.iter().for_each(|&member| seen[member] = true);
                islands.push(links.island(&links.spread(&links.starts(&members))));
            }
        }
        islands.sort_by_key(|island| std::cmp::Reverse(island.boxes.len()));
        Self { islands, alone, joins: &graph.joins }
    }
}

impl<'a> Links<'a> {
    fn new(graph: &'a JoinGraph) -> Self {
        let index: FxHashMap<_, _> = graph.tables.iter().enumerate().map(|(n, table)| (&table.id, n)).collect();
        let mut of_table = vec![Vec::new(); graph.tables.len()];
        for (n, join) in graph.joins.iter().enumerate() {
            let (Some(&from), Some(&to)) = (index.get(&join.from), index.get(&join.to)) else { continue };
            of_table[from].push((n, to));
            if from != to {
                of_table[to].push((n, from));
            }
        }
        Self { graph, of_table }
    }

    /// The roots among `members`, or failing that the most joined table.
    fn starts(&self, members: &[usize]) -> Vec<usize> {
        let roots: Vec<_> = members.iter().copied().filter(|&n| self.graph.tables[n].role == "root").collect();
        let most_joined = members.iter().copied().max_by_key(|&n| self.of_table[n].len());
        if roots.is_empty() { most_joined.into_iter().collect() } else { roots }
    }

    /// Walks breadth first, and puts each table level with the one that reached it, or in the next free row below.
    fn spread(&self, starts: &[usize]) -> Vec<(usize, Cell)> {
        let first_column = starts.iter().enumerate().map(|(row, &n)| (n, Cell { column: 0, row, placed_by: None }));
        let mut placed: Vec<_> = first_column.collect();
        let mut seen: rustc_hash::FxHashSet<_> = starts.iter().copied().collect();
        let mut next = 0;
        while let Some(&(table, from)) = placed.get(next) {
            for &(join, other) in self.of_table[table].iter().filter(|(_, other)| seen.insert(*other)) {
                let above = placed.last().map(|(_, cell)| cell).filter(|cell| cell.column > from.column);
                let row = above.map_or(from.row, |above| from.row.max(above.row + 1));
                placed.push((other, Cell { column: from.column + 1, row, placed_by: Some(join) }));
            }
            next += 1;
        }
        placed
    }

    fn island(&self, placed: &[(usize, Cell)]) -> Island<'a> {
        let boxes = self.boxes(placed);
        let position: FxHashMap<_, _> = placed.iter().enumerate().map(|(n, (table, _))| (*table, n)).collect();
        let mut lines = Vec::new();
        for (n, (table, _)) in placed.iter().enumerate() {
            for &(join, other) in self.of_table[*table].iter().filter(|(_, other)| position[other] >= n) {
                let (later, join_data) = (position[&other], &self.graph.joins[join]);
                let label = (placed[later].1.placed_by == Some(join)).then(|| self.label(join));
                lines.push(Line::new(join_data, &boxes[n], &boxes[later], label));
            }
        }
        let right = boxes.iter().map(|b| b.x + b.width).chain(lines.iter().map(|line| line.bend_x)).fold(0.0, f64::max);
        let bottom = boxes.iter().map(|b| b.y).fold(0.0, f64::max) + BOX_HEIGHT / 2.0;
        Island { width: right + PADDING, height: bottom + PADDING, boxes, lines }
    }

    /// One for each of `placed`, in order. The boxes of a column share their width.
    fn boxes(&self, placed: &[(usize, Cell)]) -> Vec<TableBox<'a>> {
        let name = |table: usize| shorten(&self.graph.tables[table].id, MOST_NAME_CHARS);
        let mut boxes = Vec::new();
        let mut x = PADDING;
        for column in placed.chunk_by(|a, b| a.1.column == b.1.column) {
            let labels = column.iter().filter_map(|(_, cell)| Some(self.label(cell.placed_by?)));
            x += widest(labels, LABEL_CHAR).map_or(0.0, |label| BEND + label);
            let width = widest(column.iter().map(|(table, _)| name(*table)), NAME_CHAR).unwrap_or_default();
            boxes.extend(column.iter().map(|&(table, cell)| {
                let y = PADDING + BOX_HEIGHT / 2.0 + cell.row as f64 * ROW_HEIGHT;
                TableBox { table: &self.graph.tables[table], name: name(table), x, y, width }
            }));
            x += width;
        }
        boxes
    }

    fn label(&self, join: usize) -> String {
        shorten(&self.graph.joins[join].label, MOST_LABEL_CHARS)
    }
}

impl<'a> Line<'a> {
    fn new(join: &'a GraphJoin, first: &TableBox, second: &TableBox, label: Option<String>) -> Self {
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

/// The width that holds each of `texts`, with padding on both sides.
fn widest(texts: impl Iterator<Item = String>, char_width: f64) -> Option<f64> {
    let chars = texts.map(|text| text.chars().count()).max()?;
    Some((chars as f64 * char_width).ceil() + 2.0 * PADDING)
}
