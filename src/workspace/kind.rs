//! What a file is, by its name. Every reader chooses its files from this.

use super::{file_name, folder_of};

/// `values.yaml.j2` is read as the YAML that it becomes.
const TEMPLATE_ENDINGS: [&str; 11] =
    [".example", ".sample", ".template", ".tpl", ".tmpl", ".gotmpl", ".j2", ".jinja", ".jinja2", ".mako", ".dist"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Python,
    Sql,
    Notebook,
    Yaml,
    Json,
    Env,
    Dockerfile,
    /// Shell or make.
    Script,
    /// Terraform, TOML, INI and their like.
    Settings,
    /// It has no extension, and so may be a script in any language.
    Bare,
    /// It is filled in to make a file whose name it does not give.
    Template,
    Document,
    Log,
    /// Tables, pictures and other things that nobody runs.
    Data,
    Other,
}

impl FileKind {
    /// A template has the kind of the file that it becomes.
    pub fn of(path: &str) -> Self {
        if Self::is_python(path) {
            return Self::Python;
        }
        let full = file_name(path).to_ascii_lowercase();
        let name = TEMPLATE_ENDINGS.iter().fold(&*full, |name, ending| name.strip_suffix(ending).unwrap_or(name));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        match extension {
            "py" | "pyi" | "pyw" => Self::Python,
            "sql" => Self::Sql,
            "ipynb" => Self::Notebook,
            "yml" | "yaml" => Self::Yaml,
            "json" => Self::Json,
            "sh" | "bash" | "zsh" | "mk" | "envrc" => Self::Script,
            "md" | "mdx" | "mdc" | "markdown" | "rst" | "adoc" | "html" | "patch" | "diff" => Self::Document,
            "txt" | "" if ["readme", "changelog", "changes", "notes", "pkg-info"].contains(&stem) => Self::Document,
            _ if extension == "log" || name.contains(".log.") || name == "nohup.out" => Self::Log,
            _ if is_dockerfile(name) => Self::Dockerfile,
            _ if name.starts_with(".env") || name.split(['.', '-', '_']).any(|part| part == "env") => Self::Env,
            "" if ["makefile", "justfile"].contains(&name) => Self::Script,
            "" if name.len() < full.len() => Self::Template,
            "" => Self::Bare,
            "tf" | "tfvars" | "hcl" | "toml" | "ini" | "cfg" | "conf" | "service" | "ps1" | "bat" | "jsonnet" => {
                Self::Settings
            }
            "csv" | "tsv" | "jsonl" | "ndjson" | "parquet" | "avro" | "orc" | "db" | "sqlite" | "xls" | "xlsx"
            | "docx" | "pptx" | "pdf" | "png" | "jpg" | "jpeg" | "gif" | "svg" | "ico" | "gz" | "jar" | "pyc" => {
                Self::Data
            }
            _ if name.len() < full.len() => Self::Template,
            _ => Self::Other,
        }
    }

    /// Whether it is a module as it stands, which the rules can parse and Python can import.
    pub fn is_python(path: &str) -> bool {
        path.ends_with(".py")
    }

    /// Whether a file that is not a module can build DAGs, as dag-factory's do, or run Python.
    pub fn may_run(path: &str) -> bool {
        let runs = |kind| {
            matches!(kind, Self::Python | Self::Notebook | Self::Yaml | Self::Json | Self::Script | Self::Template)
        };
        !Self::is_python(path) && runs(Self::of(path))
    }
}

/// Whether Airflow fills this folder with the logs of one DAG or one day. No such name can be a Python package.
pub(super) fn holds_airflow_logs(folder: &str) -> bool {
    let mut names = std::iter::successors(Some(folder), |it| Some(folder_of(it))).map(file_name);
    match [(); 3].map(|()| names.next().unwrap_or_default()) {
        [name, "logs", _] => name.starts_with("dag_id="),
        [day, "scheduler" | "dag_processor", "logs"] => day.len() == "2024-01-31".len() && day.starts_with("20"),
        _ => false,
    }
}

fn is_dockerfile(name: &str) -> bool {
    !name.ends_with("ignore") && (name.contains("dockerfile") || name.contains("containerfile"))
}
