import { useLayoutEffect, useRef } from "preact/hooks";
import { showsMinimap, showsSidebar } from "../preferences";
import { connection, openFilename } from "../session";
import { baseScene, canEdit, presentation, review, showsHistory, view } from "../state";
import { Banners, SelectionAnnouncer, Toasts } from "./Banners";
import { DialogHost } from "./Dialog";
import { EmptyState, UnpairedState } from "./EmptyStates";
import { HistoryPanel } from "./History";
import { MenuHost } from "./Menu";
import { Minimap } from "./Minimap";
import { Overlay } from "./Overlay";
import { PresentationControls } from "./Presentation";
import { ReviewBar } from "./Review";
import { SelectionBar } from "./SelectionBar";
import { Sidebar } from "./Sidebar";
import { AddBar, TopBar, ZoomBar } from "./Toolbars";

function Stage() {
  const container = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => container.current?.append(view.element), []);
  return <div class="stage-container" ref={container} />;
}

function EditingControls() {
  const hasNodes = baseScene.value.nodes.size > 0;
  return (
    <>
      <Overlay />
      <EmptyState />
      <SelectionBar />
      <TopBar />
      {canEdit.value && <AddBar />}
      {review.value && <ReviewBar review={review.value} />}
      {(canEdit.value || hasNodes) && <ZoomBar />}
      {showsMinimap.value && hasNodes && <Minimap />}
      <Banners />
      <SelectionAnnouncer />
    </>
  );
}

export function App() {
  if (connection.status.value === "unpaired") return <UnpairedState />;
  const [filename, slides] = [openFilename.value, presentation.value];
  return (
    <>
      {showsSidebar.value && !slides && <Sidebar />}
      <main>
        <Stage />
        {slides ? <PresentationControls {...slides} /> : <EditingControls />}
        <Toasts />
      </main>
      {showsHistory.value && filename && !slides && <HistoryPanel key={filename} filename={filename} />}
      <MenuHost />
      <DialogHost />
    </>
  );
}
