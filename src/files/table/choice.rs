//! Which of a file's sheets and blocks is the table. Where two could be, the user must say.

use super::grid::Grid;
use super::layout::{Block, blocks};
use super::number::is_numeric;

/// Words in the header of a table of results or of specimens, which machines put beside a log.
#[rustfmt::skip]
const RESULT_WORDS: &[&str] = &[
    "max", "peak", "modul", "break", "yield", "strength", "width", "thickness", "diameter",
];
/// An unlike block with fewer than this share of the readings is part of a preamble or a footer.
const MINOR: f64 = 0.1;
/// Blocks under different headers, each of which is compared with the longest.
const MOST_BLOCKS: usize = 1000;
/// How many choices a message lists.
const LISTED: usize = 20;

pub(super) const NO_NUMBERS: &str = "is empty: it has no rows of numbers";

type Outcome<T> = Result<T, String>;

/// The one sheet that holds readings.
pub(super) fn sheet(mut sheets: Vec<(String, Grid)>, notes: &mut Vec<String>) -> Outcome<Grid> {
    if sheets.len() == 1 {
        return Ok(sheets.swap_remove(0).1);
    }
    let main = |(at, (_, grid)): (usize, &(String, Grid))| {
        Some((at, blocks(grid).into_iter().max_by_key(|block| block.clean)?))
    };
    let tables: Vec<_> = sheets.iter().enumerate().filter_map(main).collect();
    let (best, longest) = tables.iter().max_by_key(|table| table.1.clean).ok_or(NO_NUMBERS)?;
    let could_be = |(at, block): &&(usize, Block)| {
        at == best || holds_readings(block, &sheets[*at].1, longest)
    };
    let choices = tables.iter().filter(could_be).take(LISTED);
    let choices: Vec<_> = choices
        .map(|(at, block)| format!("`{}` ({} rows)", sheets[*at].0, block.rows.len()))
        .collect();
    if choices.len() > 1 {
        return Err(format!("has tables on the sheets {}; set `sheet` to one", choices.join(", ")));
    }
    let (name, grid) = sheets.swap_remove(*best);
    notes.push(format!("sheet `{name}` is read, as no other holds readings"));
    Ok(grid)
}

/// The block with the `wanted` number, or else the one that holds readings.
pub(super) fn block(grid: &Grid, wanted: Option<usize>, notes: &mut Vec<String>) -> Outcome<Block> {
    let mut blocks = blocks(grid);
    if blocks.len() > MOST_BLOCKS {
        return Err(format!("has over {MOST_BLOCKS} different headers; save the table by itself"));
    }
    let best = (0..blocks.len()).max_by_key(|&at| blocks[at].clean).ok_or(NO_NUMBERS)?;
    let longest = &blocks[best];
    let could_be = |&at: &usize| {
        let block = &blocks[at];
        let widths = [block, longest].map(|own| own.headings.len());
        let is_like =
            widths[0] == widths[1] || block.shared_names(longest) == widths[0].min(widths[1]);
        let is_large = block.rows.len() as f64 >= MINOR * longest.rows.len() as f64;
        at == best || (holds_readings(block, grid, longest) && (is_like || is_large))
    };
    let choices: Vec<_> = (0..blocks.len()).filter(could_be).collect();
    let chosen = match wanted.or((choices.len() == 1).then_some(1)) {
        Some(number) if (1..=choices.len()).contains(&number) => choices[number - 1],
        _ => {
            let listed = (1..=LISTED).zip(&choices);
            let listed: Vec<_> = listed
                .map(|(n, &at)| format!("block {n} {}", describe(&blocks[at], grid)))
                .collect();
            return Err(format!(
                "has {}; set `block` to the one to read, or give blocks that belong together the \
                 same header and units",
                listed.join(", and ")
            ));
        }
    };
    let is_table =
        |&at: &usize| at != chosen && blocks[at].header.is_some() && blocks[at].clean > 0;
    for at in (0..blocks.len()).filter(is_table).take(LISTED) {
        notes.push(format!("the block {} is left out", describe(&blocks[at], grid)));
    }
    Ok(blocks.swap_remove(chosen))
}

/// Whether a block beside the `longest` is more than one row, a list of settings or results.
fn holds_readings(block: &Block, grid: &Grid, longest: &Block) -> bool {
    let first = grid.cells(block.rows[0]).filter(|cell| !cell.is_empty());
    let numbers = first.clone().filter(|cell| is_numeric(cell)).count();
    let is_setting = numbers == 1 && first.take(1).all(|cell| !is_numeric(cell));
    // Text may stand where the longest has numbers, if the block has a header of its own.
    let is_headed = block.header.is_some() && numbers > 1;
    let readings = if is_headed { block.rows.len() } else { block.clean };
    let mut keys = block.headings.iter().map(|heading| &heading.key);
    let is_results = keys.any(|key| RESULT_WORDS.iter().any(|word| key.contains(word)));
    let is_aside = is_setting || is_results;
    readings > 1 && (block.shared_names(longest) > 0 || !is_aside)
}

fn describe(block: &Block, grid: &Grid) -> String {
    let names = block.headings.iter().map(|heading| heading.name.as_str());
    let names: Vec<_> = names.filter(|name| !name.is_empty()).take(4).collect();
    let [first, last] = [0, block.rows.len() - 1].map(|at| grid.line(block.rows[at]));
    let header = if names.is_empty() { "no header".into() } else { names.join(", ") };
    format!("on lines {first} to {last} ({header})")
}
