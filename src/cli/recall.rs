//! A piece that a person names after it was sent, when it may have no file any more.

use super::Failure;
use super::workspace::Workspace;
use crate::history::History;
use crate::plan::Review;
use crate::problem::Problem;
use crate::send::{Names, Past};

pub struct Recalled {
    /// Its id today.
    pub label: String,
    /// Or why it has no file.
    pub review: Result<Review, Problem>,
    pub past: Past,
}

/// A `preview` writes nothing.
pub async fn recall(workspace: &Workspace, history: &History, name: &str, preview: bool) -> Result<Recalled, Failure> {
    let (label, entry) = workspace.identify(name);
    let review = entry.map(|entry| Review::read(&entry, &workspace.brand));
    let exists = |id: &str| workspace.catalog.contains(id);
    let names = Names::load(history, &exists).await?;
    names.clash(&label).map_or(Ok(()), Err)?;
    let past = Past::named(history, &names, &label, review.as_ref().ok()).await?;
    if let (Ok(review), false) = (&review, preview) {
        past.remember(history, &names, review).await?;
    }
    Ok(Recalled { label, review, past })
}
