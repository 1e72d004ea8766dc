//! Writes the provider's form of a connection to Airflow, and takes that back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::AirflowApi;
use crate::connections::Definition;
use crate::connections::fields::{Extra, Fields, number_or_text, object};
use crate::connections::layout::AsWritten;
use crate::private_file;
use crate::secrets::{MASK, Secret};

const FILE: &str = "connection-rollback.json";
const FORMAT_VERSION: u32 = 1;

/// The fields of one connection that change, as Airflow's API has them. It has no `Debug`: extras may be secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct Update {
    pub id: String,
    url: String,
    /// Empty for a connection that the push creates.
    before: Extra,
    after: Extra,
}

impl Update {
    pub fn creates(&self) -> bool {
        self.before.is_empty()
    }

    pub fn field_names(&self) -> Vec<&str> {
        self.after.keys().map(String::as_str).collect()
    }
}

fn api_fields(fields: &Fields) -> [(&'static str, Value); 6] {
    let Fields { conn_type, port, login, password, schema, extra, .. } = fields.clone();
    [
        ("conn_type", conn_type.into()),
        ("port", if port.is_empty() { Value::Null } else { number_or_text(&port) }),
        ("login", login.into()),
        ("password", password.expose().into()),
        ("schema", schema.into()),
        ("extra", json!(extra).to_string().into()),
    ]
}

/// Whether Airflow's `present` has each of the `wanted` values, however it spaces the JSON of an extra.
fn holds(present: &Extra, wanted: &Extra) -> bool {
    wanted.iter().all(|(name, value)| match (&**name, present.get(name).unwrap_or(&Value::Null)) {
        ("extra", present) => object(present).unwrap_or_default() == object(value).unwrap_or_default(),
        (_, present) => present == value,
    })
}

impl AirflowApi {
    /// Works out the write for a definition from `scan`, and refuses one that would destroy a secret.
    pub fn prepare(&self, id: &str, definition: &Definition) -> Result<Update> {
        let (before, after) =
            definition.before.as_ref().zip(definition.after.as_ref()).context("it cannot be translated")?;
        let present = self.get(id)?;
        let is_unchanged =
            self.locate(&present).site.layout.fields(&mut AsWritten).is_ok_and(|fields| fields == *before);
        ensure!(is_unchanged, "it was changed in Airflow since it was read: run the command again");
        let mut update = Update { id: id.to_owned(), url: self.url.clone(), before: Extra::new(), after: Extra::new() };
        for ((name, old), (_, new)) in
            api_fields(before).into_iter().zip(api_fields(after)).filter(|(old, new)| old != new)
        {
            if name == "password" || old.to_string().contains(MASK) {
                bail!(
                    "Airflow hides a secret in its extra, and writing the extra would put {MASK} in its place. Use \
                     `airflow connections export FILE`, `clickshift connections convert --from FILE --write` and \
                     `airflow connections import --overwrite FILE`"
                );
            }
            update.before.insert(name.to_owned(), present.get(name).cloned().unwrap_or_default());
            update.after.insert(name.to_owned(), new);
        }
        Ok(update)
    }

    /// Works out a new connection that is the provider's form of a definition from `scan`.
    pub fn prepare_twin(&self, twin_id: &str, definition: &Definition) -> Result<Update> {
        let fields = definition.after.as_ref().context("it cannot be translated")?;
        ensure!(!self.has(twin_id)?, "Airflow has `{twin_id}` already");
        let all = api_fields(fields).into_iter().chain([("host", fields.host.clone().into())]);
        let set = all.filter(|(name, value)| *name != "password" && value != "" && !value.is_null());
        let after: Extra = set.map(|(name, value)| (name.to_owned(), value)).collect();
        ensure!(
            !json!(after).to_string().contains(MASK),
            "Airflow hides a secret in its extra. `clickshift connections convert --split twin` copies it in an export"
        );
        Ok(Update { id: twin_id.to_owned(), url: self.url.clone(), before: Extra::new(), after })
    }

    /// The password is sent to Airflow, and is not kept with the way back.
    pub fn create(&self, update: &Update, password: &Secret, rollback: &mut Rollback) -> Result<()> {
        ensure!(!self.has(&update.id)?, "it was created in Airflow since it was read");
        rollback.updates.push(update.clone());
        rollback.save()?;
        let mut body = update.after.clone();
        body.insert("connection_id".to_owned(), update.id.clone().into());
        body.extend((!password.is_empty()).then(|| ("password".to_owned(), password.expose().into())));
        self.call("POST", "/connections", Some(&body.into())).map(drop)
    }

    /// The way back is on disk before anything is written.
    pub fn push(&self, update: &Update, rollback: &mut Rollback) -> Result<()> {
        ensure!(holds(&self.get(&update.id)?, &update.before), "it was changed in Airflow since it was read");
        rollback.updates.push(update.clone());
        rollback.save()?;
        self.write(&update.id, &update.after)
    }

    /// Restores what `update` replaced, unless someone has changed those fields since.
    pub fn roll_back(&self, update: &Update, rollback: &mut Rollback) -> Result<()> {
        let is_undone = match update.creates() {
            true => !self.has(&update.id)?,
            false => holds(&self.get(&update.id)?, &update.before),
        };
        if !is_undone {
            let is_as_pushed = holds(&self.get(&update.id)?, &update.after);
            ensure!(is_as_pushed, "it was changed in Airflow after the push, and is left as it is");
            match update.creates() {
                true => drop(self.call("DELETE", &Self::path_of(&update.id), None)?),
                false => self.write(&update.id, &update.before)?,
            }
        }
        if let Some(latest) = rollback.updates.iter().rposition(|it| it.id == update.id && it.url == update.url) {
            rollback.updates.remove(latest);
        }
        rollback.save()
    }

    /// Only the named fields are written, so the password is never sent.
    fn write(&self, id: &str, fields: &Extra) -> Result<()> {
        let names: Vec<_> = fields.keys().map(String::as_str).collect();
        let mut body = fields.clone();
        if self.is_v2 {
            // Airflow 3 wants these two in every body, and leaves them alone unless the mask names them.
            body.insert("connection_id".to_owned(), id.into());
            body.entry("conn_type").or_insert(crate::connections::fields::PROVIDER_TYPE.into());
        }
        let mask = names.join(if self.is_v2 { "&update_mask=" } else { "," });
        let written = self.call("PATCH", &format!("{}?update_mask={mask}", Self::path_of(id)), Some(&body.into()))?;
        ensure!(holds(&written, fields), "Airflow accepted the write but does not show it: check the connection there");
        Ok(())
    }
}

/// What each push replaced, oldest first.
#[derive(Serialize, Deserialize)]
pub struct Rollback {
    version: u32,
    #[serde(default)]
    updates: Vec<Update>,
    #[serde(skip)]
    path: PathBuf,
}

impl Rollback {
    pub fn open(state_dir: &Path) -> Result<Self> {
        let path = state_dir.join(FILE);
        if !path.exists() {
            return Ok(Self { version: FORMAT_VERSION, updates: Vec::new(), path });
        }
        let bytes = std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let read = serde_json::from_slice::<Self>(&bytes).ok().filter(|read| read.version == FORMAT_VERSION);
        let read = read.with_context(|| format!("{} is damaged or from a newer clickshift", path.display()))?;
        Ok(Self { path, ..read })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The latest push of each connection to this Airflow.
    pub fn latest(&self, airflow: &AirflowApi) -> Vec<Update> {
        let pushed = self.updates.iter().filter(|update| update.url == airflow.url);
        let by_id: std::collections::BTreeMap<_, _> = pushed.map(|update| (&update.id, update.clone())).collect();
        by_id.into_values().collect()
    }

    fn save(&self) -> Result<()> {
        let json = serde_json::to_string_pretty(self)?;
        private_file::write(&self.path, &json).with_context(|| format!("cannot write {}", self.path.display()))
    }
}
