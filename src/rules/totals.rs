//! `WITH TOTALS` and `extremes` add rows to a result that HTTP leaves out, so neither form can keep them.

use super::draft::Draft;
use super::manual::{Manual, manual};
use super::sites::UseSite;
use crate::python::{Flow, Value};
use crate::question::{Question, Topic};
use crate::sql::Statement;
use crate::workspace::Word;

/// Fails if the SQL of the site is seen to ask for such rows.
pub fn check<'a>(flow: &Flow<'a>, site: &UseSite<'a>) -> Result<(), Manual> {
    let origins = site.sql.into_iter().flat_map(|sql| flow.origins_through_callers(sql).each());
    let texts = |made: crate::python::Node<'a>| match made.is_sequence() {
        true => made.children().flat_map(|item| flow.texts(item)).collect(),
        false => flow.made_texts(made).to_vec(),
    };
    let may_ask = |text: &String| ["TOTALS", "totals", "Totals", "extremes"].iter().any(|word| text.contains(word));
    // What is unknown here is left to the bridge, which raises when it meets such a query.
    let seen = origins.flatten().filter_map(|origin: Value| origin.made()).flat_map(texts);
    let settings = site.node.keyword("settings").and_then(|it| flow.entries(it.children().last()?).ok());
    let has_extremes =
        settings.and_then(|it| it.value("extremes")).is_some_and(|it| !matches!(it.text(), "0" | "False"));
    if has_extremes || seen.filter(may_ask).any(|text| Statement::new(&text).has_extra_rows()) {
        return manual(
            "over HTTP the result lacks the rows that `WITH TOTALS` or `extremes` adds",
            "Take that out of the query. If your code reads those last rows, fetch them with a second query \
             and append them to the first result. Then scan again.",
        );
    }
    Ok(())
}

/// The bridge is given SQL that the scan has not followed. So ask about each `WITH TOTALS` in the files around it.
pub fn ask_about_unseen(draft: &mut Draft) {
    let (program, home) = (draft.repository.program, draft.flow.home.path.as_str());
    let near = program.importers(home).into_iter().chain(program.imported_by(home)).chain([home]);
    let in_python = near.filter(|path| program.words(path).has_any(&[Word::Totals, Word::LowerTotals]));
    for path in in_python.chain(draft.repository.templates_with_totals(&draft.flow.home.text)) {
        draft.assume(&Question::in_file(Topic::Totals, path, ""));
    }
}
