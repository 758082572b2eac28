//! Whole fits, against known laws.

mod discovery;
mod likelihood;
