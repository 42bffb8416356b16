//! The small tables beside the revisions: stale saves and client lifetimes.

use super::record::{Table, get_value, parse_revision_key, put_value};
use super::{ClientLifetime, Head, History, Revision, StaleWriteRecord};

impl History {
    /// Oldest first.
    pub fn list_stale_writes(&self, head: &Head) -> Vec<(Revision, StaleWriteRecord)> {
        let Some(file_id) = head.file_id else { return Vec::new() };
        let entries = self.try_with_database(|database| Table::StaleWrites.scan(database, file_id.to_be_bytes()));
        entries.into_iter().map(|(key, record)| (parse_revision_key(&key).1, record)).collect()
    }

    /// Stores the stale save at `revision`, or removes it if `record` is `None`.
    pub fn set_stale_write(&self, head: &Head, revision: Revision, record: Option<&StaleWriteRecord>) {
        let Some(key) = head.file_id.map(|file_id| Table::StaleWrites.build_revision_key(file_id, revision)) else {
            return;
        };
        self.count_written_bytes(0);
        self.try_with_database(|database| match record {
            Some(record) => put_value(database, key, record),
            None => Ok(database.remove(key).map(drop)?),
        });
    }

    pub fn list_active_clients(&self) -> Vec<(String, ClientLifetime)> {
        let entries = self.try_with_database(|database| Table::ActiveClients.scan(database, ""));
        entries.into_iter().map(|(key, lifetime)| (String::from_utf8_lossy(&key[1..]).into_owned(), lifetime)).collect()
    }

    /// The lifetime of a client that has exited.
    pub fn get_client_lifetime(&self, id: &str) -> Option<ClientLifetime> {
        self.try_with_database(|database| get_value(database, Table::EndedClients.build_key(id)))
    }

    pub fn put_client_lifetime(&self, id: &str, lifetime: &ClientLifetime) {
        let [active_key, ended_key] = [Table::ActiveClients, Table::EndedClients].map(|table| table.build_key(id));
        self.count_written_bytes(0);
        self.try_with_database(|database| {
            if lifetime.pid.is_some() {
                return put_value(database, active_key, lifetime);
            }
            put_value(database, ended_key, lifetime)?;
            Ok(database.remove(active_key).map(drop)?)
        });
    }
}
