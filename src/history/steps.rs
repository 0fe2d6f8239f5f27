//! Reading and writing steps, and deciding which step a post that was found belongs to.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::{LONGEST_LIST, Row, sql};
use super::{DeliveryId, DeliveryRecord, Error, History, Statement, StepRecord, StepState};
use crate::channel::Receipt;

const COLUMNS: &str = "step, state, revision, visible, key, content, fingerprint, destination, repeated, started_at,
    ended_at, probe, receipt, error";
/// Rows are read in pages, so that a large mailing is never in memory twice.
const PAGE: usize = 5_000;

/// One transaction on a delivery.
pub struct Change<'a> {
    pub id: &'a DeliveryId,
    /// With its new revision.
    pub step: &'a StepRecord,
    /// The delivery's row, if the step changes it.
    pub delivery: Option<&'a DeliveryRecord>,
    /// Steps to add as pending: the recipients that a mailing's first intent fixes.
    pub roster: &'a [String],
}

impl History {
    pub async fn steps(&self, id: &DeliveryId) -> Result<Vec<StepRecord>, Error> {
        let select = format!(
            "SELECT {COLUMNS} FROM publicar_steps
            WHERE brand = $1 AND piece = $2 AND channel = $3 AND repeat = $4 AND step > $5 ORDER BY step LIMIT {PAGE}"
        );
        let mut steps: Vec<StepRecord> = Vec::new();
        loop {
            let after = steps.last().map_or("", |step| &step.name);
            let page = self.one(sql!(select.clone(), &self.brand, &id.piece, &id.channel, id.repeat, after)).await?;
            let is_last = page.len() < PAGE;
            for row in page {
                steps.push(read(row)?);
            }
            if is_last {
                return Ok(steps);
            }
        }
    }

    /// Takes its place in the order of writes at once, and ends when the change is durable.
    ///
    /// The step must still be at the revision before. An intent also needs the piece's lock; a
    /// result does not, as a run that lost its lock still knows what it sent.
    pub fn save(&self, change: Change<'_>) -> impl Future<Output = Result<(), Error>> + use<> {
        let Change { id, step, delivery, roster } = change;
        let mut statements = vec![self.save_step(id, step)];
        statements.extend(delivery.map(|it| self.save_delivery(it, Some(step))));
        statements.extend(roster.chunks(LONGEST_LIST).map(|names| self.add_pending(id, names)));
        let saved = self.queue.submit(statements);
        async { saved.await?.first().filter(|rows| !rows.is_empty()).map(drop).ok_or(Error::Overtaken) }
    }

    /// A finished step of any of the piece's channels that carried the same thing.
    pub async fn finished_twin(
        &self,
        piece: &str,
        channels: &[&str],
        step: &str,
        fingerprint: &str,
    ) -> Result<Option<StepRecord>, Error> {
        let mut statement = sql!("", &self.brand, piece, step, fingerprint);
        let list: Vec<_> = channels.iter().map(|&channel| statement.bind(channel)).collect();
        statement.push(&format!(
            "SELECT {COLUMNS} FROM publicar_steps WHERE brand = $1 AND piece = $2 AND channel IN ({})
            AND step = $3 AND fingerprint = $4 AND state = 'done' ORDER BY ended_at DESC LIMIT 1",
            list.join(", ")
        ));
        self.one(statement).await?.pop().map(read).transpose()
    }

    /// The visible steps of other pieces on the channel that have no result.
    pub async fn open_elsewhere(&self, id: &DeliveryId) -> Result<Vec<StepRecord>, Error> {
        let select = format!(
            "SELECT {COLUMNS} FROM publicar_steps
            WHERE brand = $1 AND channel = $2 AND state IN ('intent', 'unknown') AND piece <> $3 AND visible = 1"
        );
        self.one(sql!(select, &self.brand, &id.channel, &id.piece)).await?.into_iter().map(read).collect()
    }

    /// When the history gave the post to a step other than this one, if it has. Ids are only unique on
    /// one server, so under another channel's name, which may be the same account, the link must match too.
    pub async fn taken_at(&self, id: &DeliveryId, step: &str, post: &Receipt) -> Result<Option<Timestamp>, Error> {
        let select = "SELECT brand, channel, receipt, ended_at FROM publicar_steps WHERE remote_id = $1
            AND NOT (brand = $2 AND piece = $3 AND channel = $4 AND repeat = $5 AND step = $6)";
        let owners = sql!(select, post.id.as_deref(), &self.brand, &id.piece, &id.channel, id.repeat, step);
        for mut row in self.one(owners).await? {
            let (brand, channel): (String, String) = (row.next()?, row.next()?);
            let url = from_json::<Receipt>(row.next()?)?.and_then(|it| it.url);
            if (brand == self.brand && channel == id.channel) || (url.is_some() && url == post.url) {
                return row.next().map(Some);
            }
        }
        Ok(None)
    }

    /// Reserves a post for a step, unless another step got there first.
    pub async fn claim(&self, id: &DeliveryId, step: &str, remote_id: &str) -> Result<bool, Error> {
        let claim = "INSERT INTO publicar_claims (brand, channel, remote_id, claimant) VALUES ($1, $2, $3, $4)
            ON CONFLICT (brand, channel, remote_id) DO UPDATE SET claimant = $4 WHERE publicar_claims.claimant = $4
            RETURNING claimant";
        let claimant = format!("{}/{}/{step}", id.piece, id.repeat);
        Ok(!self.one(sql!(claim, &self.brand, &id.channel, remote_id, &claimant)).await?.is_empty())
    }

    fn save_step(&self, id: &DeliveryId, step: &StepRecord) -> Statement {
        let remote_id = step.receipt.as_ref().filter(|_| step.visible).and_then(|it| it.id.as_deref());
        sql!(
            "INSERT INTO publicar_steps (brand, piece, channel, repeat, step, state, revision, visible, key, content,
                fingerprint, repeated, started_at, ended_at, probe, receipt, remote_id, error, destination)
            SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19
            WHERE $20 = 0 OR EXISTS (SELECT 1 FROM publicar_locks WHERE brand = $1 AND piece = $2 AND owner = $21)
            ON CONFLICT (brand, piece, channel, repeat, step) DO UPDATE SET state = $6, revision = $7, visible = $8,
                key = $9, content = $10, fingerprint = $11, repeated = $12, started_at = $13, ended_at = $14,
                probe = $15, receipt = $16, remote_id = $17, error = $18, destination = $19
            WHERE publicar_steps.revision = $7 - 1
            RETURNING revision",
            &self.brand,
            &id.piece,
            &id.channel,
            id.repeat,
            &*step.name,
            step.state,
            step.revision,
            step.visible,
            &step.key,
            &*step.content,
            &*step.fingerprint,
            step.repeated,
            step.started,
            step.ended,
            to_json(step.probe.as_ref()).as_deref(),
            to_json(step.receipt.as_ref()).as_deref(),
            remote_id,
            step.error.as_deref(),
            &*step.destination,
            step.state == StepState::Intent,
            self.owner,
        )
    }

    fn add_pending(&self, id: &DeliveryId, names: &[String]) -> Statement {
        let insert = "INSERT INTO publicar_steps (brand, piece, channel, repeat, step) VALUES ";
        let mut statement = sql!(insert, &self.brand, &id.piece, &id.channel, id.repeat);
        let rows: Vec<_> = names.iter().map(|name| format!("($1, $2, $3, $4, {})", statement.bind(name))).collect();
        statement.push(&(rows.join(", ") + " ON CONFLICT DO NOTHING"));
        statement
    }
}

fn to_json(value: Option<&impl Serialize>) -> Option<String> {
    serde_json::to_string(value?).ok()
}

fn from_json<T: DeserializeOwned>(text: Option<String>) -> Result<Option<T>, Error> {
    text.map(|it| serde_json::from_str(&it)).transpose().map_err(|_| Error::Damaged("tiene un paso ilegible".into()))
}

fn read(mut row: Row) -> Result<StepRecord, Error> {
    Ok(StepRecord {
        name: row.next()?,
        state: row.next()?,
        revision: row.next()?,
        visible: row.next()?,
        key: row.next()?,
        content: row.next()?,
        fingerprint: row.next()?,
        destination: row.next()?,
        repeated: row.next()?,
        started: row.next()?,
        ended: row.next()?,
        probe: from_json(row.next()?)?,
        receipt: from_json(row.next()?)?,
        error: row.next()?,
    })
}
