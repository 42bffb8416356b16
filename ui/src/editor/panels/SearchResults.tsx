import type { Signal } from "@preact/signals";
import { LayoutDashboard } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { describeError, t } from "../../i18n/editor";
import { getDisplayName } from "../../model";
import type { ResponseOf } from "../../protocol/call";
import { stripMarkdown } from "../../render";
import { canvasFilenames } from "../navigation";
import { clearSearchMatch } from "../search-match";
import { call } from "../session";
import { openFromSidebar } from "./CanvasTree";
import { Icon } from "./controls";

const SEARCH_DEBOUNCE_MS = 90;
/** The number of characters of a snippet that are kept before the match. */
const LEADING_CONTEXT_LENGTH = 24;
const MAX_NAME_MATCHES = 50;

function Snippet({ text, query }: { text: string; query: string }) {
  const findQuery = (candidate: string) => candidate.toLowerCase().indexOf(query.toLowerCase());
  const plainText = text.split("\n").map(stripMarkdown).join(" ");
  const source = findQuery(plainText) >= 0 ? plainText : text;
  const offset = findQuery(source);
  if (offset < 0) return <span>{plainText}</span>;
  const start = Math.max(offset - LEADING_CONTEXT_LENGTH, 0);
  return (
    <span>
      {(start ? "…" : "") + source.slice(start, offset).toWellFormed()}
      <mark>{source.slice(offset, offset + query.length)}</mark>
      {source.slice(offset + query.length)}
    </span>
  );
}

interface SearchResultsProps {
  query: string;
  /** Set to true to open the first result as soon as the results for `query` have arrived. */
  opensFirstResult: Signal<boolean>;
}

export function SearchResults({ query: latestQuery, opensFirstResult }: SearchResultsProps) {
  const list = useRef<HTMLDivElement>(null);
  const [{ query, response }, setResult] = useState<{
    query: string;
    response?: ResponseOf<"search_canvases"> | string;
  }>({ query: "" });
  useEffect(() => {
    let isCurrent = true;
    const search = async () => {
      const response = await call("search_canvases", { query: latestQuery }).catch(describeError);
      if (isCurrent) setResult({ query: latestQuery, response });
    };
    const timer = setTimeout(() => void search(), SEARCH_DEBOUNCE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [latestQuery]);
  useEffect(() => clearSearchMatch, [latestQuery]);
  useEffect(() => {
    if (!opensFirstResult.peek() || query !== latestQuery) return;
    opensFirstResult.value = false;
    list.current?.querySelector<HTMLElement>(".row")?.click();
  }, [opensFirstResult.value, query, latestQuery]);

  if (typeof response !== "object") return <p class="hint">{response}</p>;
  const { matches, total } = response;
  const matchesByFilename = Map.groupBy(matches, (match) => match.filename);
  const nameMatches = (canvasFilenames.value ?? []).filter((name) =>
    getDisplayName(name).toLowerCase().includes(query.toLowerCase()),
  );
  const filenames = [...new Set([...nameMatches.slice(0, MAX_NAME_MATCHES), ...matchesByFilename.keys()])];
  return (
    <div class="list results" ref={list}>
      {filenames.map((filename) => (
        <section key={filename} aria-label={filename}>
          {nameMatches.includes(filename) ? (
            <button type="button" class="row" title={filename} onClick={(event) => openFromSidebar(event, filename)}>
              <Icon icon={LayoutDashboard} />
              <Snippet text={getDisplayName(filename)} query={query} />
            </button>
          ) : (
            <h2 title={filename}>{getDisplayName(filename)}</h2>
          )}
          {matchesByFilename.get(filename)?.map((match) => (
            <button
              type="button"
              class="row match"
              onClick={(event) => openFromSidebar(event, filename, [match.id], query)}
            >
              <Snippet text={match.snippet} query={query} />
            </button>
          ))}
        </section>
      ))}
      {filenames.length === 0 && <p class="hint">{t("Nothing found")}</p>}
      {total > matches.length && (
        <p class="hint">{t("The first {count} of {total} matches", { count: matches.length, total })}</p>
      )}
    </div>
  );
}
