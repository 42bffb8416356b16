import { useSignal } from "@preact/signals";
import { PanelLeft, Plus, Search, Settings2 } from "lucide";
import { t } from "../../i18n/editor";
import { promptCreateCanvas } from "../actions/canvases";
import { COMMANDS } from "../commands";
import logoUrl from "../icon.svg";
import { formatShortcut } from "../keyboard";
import { getSettingsMenu } from "../menus";
import { isNarrowWindow, showsSidebar } from "../preferences";
import { workspace } from "../session";
import { focusStage } from "../state";
import { CanvasTree } from "./CanvasTree";
import { Icon, IconButton, MenuButton, moveFocusByKey } from "./controls";
import { Links } from "./Links";
import { SearchResults } from "./SearchResults";

export function Sidebar() {
  const query = useSignal("");
  const opensFirstResult = useSignal(false);
  const handleSearchKey = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    opensFirstResult.value = event.key === "Enter" && query.value.trim() !== "";
    if (event.key !== "Escape") return;
    query.value = "";
    focusStage();
  };
  return (
    <aside class="sidebar" aria-label={t("Canvases")} onKeyDown={(event) => moveFocusByKey(event, "input, .row")}>
      <header>
        <img src={logoUrl} alt="" width="22" height="22" />
        <h1 title={workspace.value?.path}>{workspace.value?.name}</h1>
        <IconButton label="New canvas" icon={Plus} onClick={() => promptCreateCanvas()} />
        <MenuButton label="Settings" icon={Settings2} getSections={getSettingsMenu} />
        {isNarrowWindow.value && (
          <IconButton label="Close" icon={PanelLeft} onClick={() => (showsSidebar.value = false)} />
        )}
      </header>
      <label class="search">
        <Icon icon={Search} />
        <input
          type="search"
          aria-label={t("Search all canvases")}
          placeholder={t("Search")}
          value={query.value}
          onInput={(event) => (query.value = event.currentTarget.value)}
          onKeyDown={handleSearchKey}
        />
        {!query.value && <small>{formatShortcut(COMMANDS.search.shortcuts[0]!).join(" ")}</small>}
      </label>
      {query.value.trim() ? (
        <SearchResults query={query.value.trim()} opensFirstResult={opensFirstResult} />
      ) : (
        <CanvasTree />
      )}
      <Links />
    </aside>
  );
}
