mod apply;
mod bad_input;
mod check;
mod decisions;
mod split;
