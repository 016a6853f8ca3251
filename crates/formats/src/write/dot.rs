//! Chains for Graphviz.

use std::io::{self, Write};

use maxchain_model::Chain;

use super::check_size;
use crate::picture::{FORCED, INFERRED, escaped, rounded};

/// Far more than Graphviz can lay out.
const MOST_MOVES: usize = 10_000_000;

/// Writes a chain in the DOT language. Hidden states are shaded, and moves forced to zero dashed.
pub fn write_dot(out: &mut dyn Write, chain: &Chain) -> io::Result<()> {
    check_size("moves in a drawing", chain.entries(), MOST_MOVES)?;
    writeln!(out, "digraph chain {{\n  rankdir=LR;")?;
    writeln!(
        out,
        "  node [fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];"
    )?;
    for (state, (label, is_hidden)) in chain.labels().iter().zip(chain.is_hidden()).enumerate() {
        // Graphviz expands both HTML entities and backslash codes in a label.
        write!(
            out,
            "  {state} [label=\"{}\"",
            escaped(&label).replace('\\', "\\\\")
        )?;
        if is_hidden {
            write!(out, ", style=filled, fillcolor=\"{INFERRED}40\"")?;
        }
        writeln!(out, "];")?;
    }
    for from in 0..chain.states() {
        for (to, probability) in chain.row(from) {
            write!(
                out,
                "  {from} -> {to} [label=\"{}\", ",
                rounded(probability)
            )?;
            if probability == 0.0 {
                writeln!(out, "style=dashed, color=\"{FORCED}\"];")?;
            } else {
                writeln!(out, "penwidth={:.2}];", 0.5 + 2.5 * probability)?;
            }
        }
    }
    writeln!(out, "}}")
}
