//! The requirement lists of `setup.cfg` and `tox.ini`.

use super::requirements;
use super::variables::Variables;
use crate::dependencies::manifest::Manifest;
use crate::formats::Text;

pub fn read(text: &Text, manifest: &mut Manifest) {
    let (mut section, mut at) = ("", 0);
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let start = at;
        at += line.len();
        if line.starts_with('[') {
            section = line.trim();
        }
        let Some(equals) = line.find(['=', ':']).filter(|_| !line.starts_with(['[', '#', ';'])) else { continue };
        while let Some(more) = lines.next_if(|next| next.starts_with([' ', '\t', '#', '\r', '\n'])) {
            at += more.len();
        }
        let key = line[..equals].trim();
        if section == "[options.extras_require]" || ["install_requires", "tests_require", "deps"].contains(&key) {
            requirements::read(&text.slice(start + equals + 1..at), manifest, &Variables::default());
        }
    }
}
