/** The revisions of the open canvas. Selecting one starts a review of its change. */

import { Undo2, X } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { describeError, formatAuthor, formatSummary, formatTime, t } from "../../i18n/editor";
import type { ResponseOf } from "../../protocol/call";
import { getAuthorColor } from "../../render";
import { COMMANDS } from "../commands";
import { closeReview, revertRevision, startReview } from "../review/review";
import { call, connection, loadError, snapshot } from "../session";
import { review } from "../state";
import { showError } from "../toasts";
import { CommandButton, IconButton, moveFocusByKey, TextButton } from "./controls";
import { ChangeList, getReviewTitle } from "./Review";

const PAGE_SIZE = 100;

type RevisionEntry = ResponseOf<"canvas_history">["revisions"][number];

function RevisionRow({ entry, previousRevision }: { entry: RevisionEntry; previousRevision?: number }) {
  const { revision, time, author, summary } = entry;
  const isReviewed = review.value?.author !== undefined && review.value.after.revision === revision;
  const toggleReview = () =>
    isReviewed ? closeReview() : void startReview(previousRevision, revision, author).catch(showError);
  return (
    <li>
      <div class="list-item">
        <button type="button" class="row revision" aria-current={isReviewed} onClick={toggleReview}>
          <i style={{ background: getAuthorColor(formatAuthor(author)) }} />
          <strong>{formatAuthor(author)}</strong>
          <time dateTime={time}>
            #{revision} · {revision === snapshot.value?.revision ? t("Current") : formatTime(time)}
          </time>
          <span>{formatSummary(summary)}</span>
        </button>
        {previousRevision !== undefined && (
          <IconButton label="Undo this change" icon={Undo2} onClick={() => revertRevision(revision)} />
        )}
      </div>
      {isReviewed && <ChangeList review={review.value!} />}
    </li>
  );
}

export function HistoryPanel({ filename }: { filename: string }) {
  const [entries, setEntries] = useState<RevisionEntry[]>([]);
  const [errorMessage, setErrorMessage] = useState<string>();
  const [limit, setLimit] = useState(PAGE_SIZE);
  useEffect(() => {
    // The extra entry is the base of the last row's comparison.
    call("canvas_history", { filename, limit: limit + 1 }).then(
      ({ revisions }) => {
        setEntries(revisions);
        setErrorMessage(undefined);
      },
      (error) => setErrorMessage(describeError(error)),
    );
  }, [filename, limit, snapshot.value?.revision, loadError.value, connection.status.value]);

  const rangeReview = review.value?.author === undefined ? review.value : undefined;
  return (
    <aside class="history" aria-label={t("History")} onKeyDown={(event) => moveFocusByKey(event, ".row")}>
      <header>
        <h1>{t("History")}</h1>
        <CommandButton command={{ ...COMMANDS.toggleHistory, label: "Close", icon: X }} />
      </header>
      <div class="list">
        {errorMessage && <p class="hint">{errorMessage}</p>}
        {rangeReview && rangeReview.items.length > 0 && (
          <section>
            <h2>{getReviewTitle(rangeReview)}</h2>
            <ChangeList review={rangeReview} />
          </section>
        )}
        <ul>
          {entries.slice(0, limit).map((entry, index) => (
            <RevisionRow key={entry.revision} entry={entry} previousRevision={entries[index + 1]?.revision} />
          ))}
        </ul>
        {entries.length > limit && <TextButton label="Show older" run={() => setLimit(limit + PAGE_SIZE)} />}
      </div>
    </aside>
  );
}
