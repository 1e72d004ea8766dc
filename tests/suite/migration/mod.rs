mod apply;
mod bad_input;
mod check;
mod decisions;
mod limits;
mod odd_files;
mod split;
