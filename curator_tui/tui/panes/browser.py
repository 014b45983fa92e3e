"""The three panes: where the person is and what is selected, kept still as the data changes."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.message import Message
from textual.widgets import Input, Static

from curator_tui.checks.findings import Finding, Findings
from curator_tui.errors import CuratorError
from curator_tui.inbox.groups import Group, inbox
from curator_tui.inbox.reasons import InboxItem
from curator_tui.inbox.threads import threads_elsewhere
from curator_tui.model.correction import Correction
from curator_tui.model.entry import Entry
from curator_tui.model.lanes import COMMENT
from curator_tui.review.timeline import newness
from curator_tui.store.workspace import Workspace
from curator_tui.tui import text
from curator_tui.tui.actions import Keys
from curator_tui.tui.panes import detail, files, lists, overview, views
from curator_tui.tui.panes.correction import correction_view, located
from curator_tui.tui.panes.files import EntryRow, FileTree, FindingsByLine, Part
from curator_tui.tui.panes.filtering import SORTS, RowFilter, asks_for_status
from curator_tui.tui.panes.lists import (
    FILES,
    INBOX,
    Listing,
    SidebarPlace,
    Topic,
    Topics,
    places,
    plain_item,
)
from curator_tui.tui.panes.overview import OVERVIEW
from curator_tui.tui.snapshot import FileSnapshot, Snapshot
from curator_tui.tui.widgets import Row, RowList, TextPane

if TYPE_CHECKING:
    from curator_tui.instructions.file_list import FileList
    from curator_tui.recall.outlook import Outlook

AnyRow = Group | InboxItem | Part | Topic
_GUARD_SECONDS = 5


class View(NamedTuple):
    """What the middle pane lists."""

    place: str = INBOX
    query: str = ""
    sort: str = next(iter(SORTS))
    retired: bool = False

    @property
    def has_retired(self) -> bool:
        return self.retired or asks_for_status(self.query)

    @property
    def notes(self) -> list[str]:
        """For the list's title: how it differs from the usual view."""
        return [f"by {self.sort}"] * bool(SORTS[self.sort]) + ["with retired"] * self.retired


class _FilterInput(Input):
    """The line that a filter is typed in."""

    @property
    def content_width(self) -> int:
        """A width that grew with each letter would lay the whole screen out each time."""
        return max(super().content_width, self.size.width)


class Browser(Horizontal):
    """The three panes. The cursor and the selection stay put as the stores change."""

    class SelectionChanged(Message):
        """The cursor, the marks or the rows have changed."""

    def __init__(self, workspace: Workspace, keys: Keys) -> None:
        super().__init__(classes="" if workspace.project.exists else "-topics")
        self.workspace = workspace
        self.view = View(INBOX if workspace.project.exists else OVERVIEW)
        self.inbox: list[Group] = []
        self.snapshot = Snapshot()
        self.generations: tuple[int, ...] = ()
        """The state of the stores that the panes show."""
        self.lookup = self.snapshot.unrecorded.lookup(workspace)
        """Finds any entry that the lists can show."""
        self.is_untouched = True
        """True until the first key press. Until then, an empty inbox opens the Overview."""
        self.is_new: Callable[[Entry], bool] = lambda _: False
        self.places = [SidebarPlace(INBOX, "Inbox")]
        """Every place, whether or not the sidebar shows it."""
        self._sidebar: list[SidebarPlace | str] = []
        self.marks: dict[str, Entry] = {}
        """Selected entries, each as it was when it was selected."""
        self.skipped: dict[str, str] = {}
        """Those of them that the action in hand does not apply to, each with the reason."""
        self.seen: Entry | None = None
        """The entry under the cursor as the person last chose to look at it."""
        self.row: AnyRow | None = None
        self.trail: list[tuple[View, AnyRow | None]] = []
        self.lanes = RowList(id="lanes", on_move=self._lane_moved)
        self.rows = RowList(id="rows", on_move=self.look)
        hint = 'words, "a phrase", -word, tag:, status:, actor:'
        self.filter = _FilterInput(
            id="filter", compact=True, placeholder=hint, select_on_focus=False
        )
        self.detail = TextPane(id="detail")
        self._keys = keys
        self._branch: str | None = None
        self._neighbours = detail.Neighbours()
        self._opened_at: object = None
        """The key of the Overview's row on which the cursor was put."""
        self._empty = Static(id="empty")
        self._middle = Vertical(self._empty, self.rows, self.filter, id="middle")
        self._unfolded: set[object] = set()
        self.row_filter = RowFilter(workspace, self.lookup, ())
        self._listing: Listing | FileTree | Topics = Listing()
        self._findings_by_line = FindingsByLine(self.findings)

    def compose(self) -> ComposeResult:
        yield from (self.lanes, Container(self._middle, self.detail, id="panes"))

    @property
    def findings(self) -> Findings:
        return self.snapshot.findings

    @property
    def file_list(self) -> "FileList | None":
        """None until the files have been read."""
        return self.snapshot.files.file_list if self.snapshot.files else None

    @property
    def is_checking(self) -> bool:
        """Whether the checks have yet to see the stores as they are now."""
        return self.snapshot.checked != self.generations

    @property
    def place(self) -> SidebarPlace:
        return next((p for p in self.places if p.name == self.view.place), self.places[0])

    @property
    def selection(self) -> list[Entry]:
        marked = [entry for key, entry in self.marks.items() if key not in self.skipped]
        if self.part and not self.part.is_file:
            return self.part.entries()
        return marked or ([self.seen] if self.seen else [])

    @property
    def part(self) -> Part | None:
        """The file or section that a key acts on, unless entries are selected."""
        return self.row if isinstance(self.row, Part) and not self.marks else None

    @property
    def finding(self) -> Finding | None:
        """The finding that the row is listed for, else the entry's first."""
        if self.marks or not isinstance(self.row, InboxItem):
            return None
        return self.row.finding or next(iter(self.findings.on(self.row.entry)), None)

    @property
    def _proposal(self) -> Entry | None:
        entry = self.row.entry if isinstance(self.row, InboxItem) else None
        return entry if entry and entry.is_proposed and not entry.is_correction else None

    @property
    def outlook(self) -> "Outlook | None":
        """What the right pane shows beside a proposal."""
        proposal = self._proposal
        return self._neighbours.outlook if proposal and self._neighbours.are_of(proposal) else None

    @property
    def lacks_neighbours(self) -> Entry | None:
        """The proposal under the cursor, if its neighbours have yet to be searched for."""
        proposal, known = self._proposal, self._neighbours
        is_known = proposal and known.are_of(proposal) and known.generations == self.generations
        return None if is_known else proposal

    @property
    def search_seconds(self) -> float:
        """How long the last search for neighbours took."""
        return self._neighbours.seconds

    def show_neighbours(self, neighbours: detail.Neighbours) -> None:
        self._neighbours = neighbours
        self.describe()

    def show_snapshot(self, snapshot: Snapshot) -> Entry | None:
        """Show what others have done. If that took the cursor's entry away, it is returned."""
        generations, old, departed = self.workspace.generations, self.snapshot, None
        if snapshot.files and snapshot.files.generations != generations:
            # They were read before the last change, and the reader will read them again.
            snapshot = snapshot._replace(files=old.files)
        self.snapshot = snapshot
        if generations != self.generations or self._changes_rows(old):
            seen = self.seen
            self.reload()
            self._choose_first_view()
            if seen and not (isinstance(self.row, InboxItem) and self.row.entry.id == seen.id):
                self._guard_next_verdict(departed := seen)
            self.describe()
        else:
            self._findings_by_line = FindingsByLine(self.findings)
            self._choose_first_view()
            if self.seen and self.seen.is_correction:
                self.describe()
            self.explain_emptiness()
            self._show_sidebar()
            self._show_title()
            self.post_message(self.SelectionChanged())
        return departed

    def _changes_rows(self, old: Snapshot) -> bool:
        """Whether the rows would differ from those under the old snapshot, with the same stores."""
        new = self.snapshot
        if new.findings is not old.findings or new.unrecorded != old.unrecorded:
            return True
        if new.lookalikes != old.lookalikes:
            return True
        if self.view.place in views.TOPICS:
            return new is not old
        if self.view.place == FILES:
            return new.files is not old.files
        return new.file_count != old.file_count

    def show_files(self, read: FileSnapshot) -> None:
        """Take the files from a write of the person's own, ahead of the next snapshot."""
        self.snapshot = self.snapshot._replace(files=read)

    def _choose_first_view(self) -> None:
        """Until the first key press, show the inbox if anything is in it, and else the Overview."""
        if not self.is_untouched:
            return
        has_work = self.inbox and self.workspace.project.exists
        key = self.row.key if isinstance(self.row, Topic) else None
        is_as_opened = self.view.place == OVERVIEW and self._opened_at in (None, key)
        # The cursor starts on a folded group only if there is nothing else to decide on.
        if isinstance(self.row, Group) or (is_as_opened and has_work):
            self.show(View())
        elif is_as_opened or (self.view.place == INBOX and not (self.inbox or self.is_checking)):
            self.show(View(OVERVIEW), overview.first_to_do(self))
            if isinstance(self.row, Topic) and self.row.actions:
                self._opened_at = self.row.key

    def _guard_next_verdict(self, departed: Entry) -> None:
        """A key that was already on its way must not land on the next row. A later one may."""
        now = self.lookup(departed.id)
        if now and now.version == departed.version:
            self.seen = None
        self.set_timer(_GUARD_SECONDS, partial(self._end_guard, departed))

    def _end_guard(self, departed: Entry) -> None:
        if self.seen is departed:
            self.look()

    def next_item(self) -> InboxItem | None:
        """Where the cursor goes after a verdict on the selection."""
        if self.marks and isinstance(self.row, InboxItem) and self.row.entry.id not in self.marks:
            return self.row
        return self._listing.item_after(self.rows.cursor, self.marks)

    def reload(self, select: AnyRow | None = None) -> None:
        """Read the stores again. The cursor stays on its row unless another is given."""
        self.generations, unrecorded = self.workspace.generations, self.snapshot.unrecorded
        self.lookup = unrecorded.lookup(self.workspace)
        self.inbox = inbox(self.workspace, self.findings.all, unrecorded)
        self.is_new, self._branch = newness(self.workspace), self.workspace.branch
        self.places = [SidebarPlace(name, name.capitalize()) for name in views.TOPICS]
        self.places += places(
            self.workspace.stores,
            self.inbox,
            self._unfolded,
            self.snapshot.file_count,
            threads_elsewhere=len(threads_elsewhere(self.workspace, unrecorded)),
        )
        self._findings_by_line = FindingsByLine(self.findings)
        self._load_place([select, self.row])

    def _show_sidebar(self) -> None:
        self._sidebar = lists.sidebar(self.places, self.place.name)
        rows = [self._lane_row(place) for place in self._sidebar]
        self.lanes.show(len(rows), rows.__getitem__, self._sidebar.index(self.place))

    def _load_place(self, wanted: list[AnyRow | None], fallback: int | None = None) -> None:
        self._show_sidebar()
        groups = self.inbox if self.place.name == INBOX else []
        if self.place.name not in (INBOX, FILES, *views.TOPICS):
            unrecorded, retired = self.snapshot.unrecorded, self.view.has_retired
            groups = views.groups_of(self.place, self.workspace, unrecorded, retired=retired)
        if self.place.lane is COMMENT and self.view.sort == "oldest":
            groups = groups[::-1]
        self.row_filter = RowFilter(self.workspace, self.lookup, groups)
        self._narrow(wanted, fallback)

    def _narrow(self, wanted: list[AnyRow | None], fallback: int | None) -> None:
        """Lay the rows out, with the cursor on the first of `wanted` that is among them."""
        view = self.view
        if view.place == FILES:
            shown = self.file_list.files if self.file_list else ()
            self._listing = FileTree(shown, self._unfolded, view.query)
        elif view.place in views.TOPICS:
            self._listing = Topics(views.TOPICS[view.place](self))
        else:
            self._listing = Listing(self.row_filter.narrowed(view.query, view.sort), self._unfolded)
        indexes = (self._listing.index_of(self._current(row)) for row in wanted if row)
        index = next((index for index in indexes if index is not None), fallback)
        self.rows.show(len(self._listing), self._entry_row, index)
        if self._empty.display == bool(self._listing):
            self.rows.set_class(not self._listing, "empty")
            self._empty.display = not self._listing
        self.explain_emptiness()
        self.row = self._listing.at(self.rows.cursor)

    def explain_emptiness(self) -> None:
        if self._listing:
            return
        if self.view.place == FILES and not self.view.query:
            self._empty.update(detail.no_files_view(self.file_list))
        else:
            state = {"filtered": bool(self.view.query), "checking": self.is_checking}
            state["has_store"] = self.workspace.project.exists
            self._empty.update(detail.empty_view(self.place, self._keys, **state))

    def _current(self, row: AnyRow) -> AnyRow:
        if isinstance(row, InboxItem) and (entry := self.lookup(row.entry.id)):
            return row._replace(entry=entry)
        return row

    def _lane_row(self, place: SidebarPlace | str) -> Row:
        name = "" if isinstance(place, str) else place.name
        badge = views.BADGES[name](self) if name in views.BADGES else ""
        return lists.place_row(place, badge, unfolded=name in self._unfolded)

    def _file_row(self, tree: FileTree, index: int) -> Row:
        row = tree.rows[index]
        if isinstance(row, EntryRow):
            warned = bool(self.findings.on(row.entry))
            return files.nested_entry_row(row, marked=row.entry.id in self.marks, warned=warned)
        findings = len(self._findings_by_line.within(row))
        shown = files.part_row(row, findings, tree.most_tokens, is_open=tree.is_open(row))
        own = row.entries(own=True) if self.marks else ()
        return shown._replace(marked=bool(own) and all(entry.id in self.marks for entry in own))

    def _entry_row(self, index: int) -> Row:
        if isinstance(self._listing, Topics):
            return self._listing[index].row
        if isinstance(self._listing, FileTree):
            return self._file_row(self._listing, index)
        row = self._listing.at(index)
        if isinstance(row, Group):
            return lists.group_row(row, self._listing.is_folded(row))
        if row is None:
            return Row(())
        warned = row.finding is None and bool(self.findings.on(row.entry))
        warned = warned or row.correction is not None
        is_new = self.place.name == INBOX and self.is_new(row.entry)
        usual = lists.entry_row(
            row.entry,
            self.place,
            marked=row.entry.id in self.marks,
            new=is_new,
            warned=warned,
            branch=self._branch,
        )
        if row.entry.is_proposed and (alike := self.snapshot.lookalikes.get(row.entry.id)):
            usual = usual._replace(flag=alike.flag)
        change = views.ROWS.get(row.entry.lane)
        return change(row, usual, self) if change else usual

    def obstacle(self, entry: Entry) -> CuratorError | None:
        """Why a correction cannot be approved, as far as the last look at the files shows."""
        return self._located(entry)[1] if entry.is_correction else None

    def _located(self, entry: Entry) -> tuple[Correction, CuratorError | None]:
        read = self.snapshot.files
        # Right after a verdict the files are yet to be read again.
        files = read.file_list.files if read and read.generations == self.generations else ()
        return located(entry, self.workspace, (file.outline for file in files))

    def look(self) -> None:
        """The person has seen the row under the cursor as it is now."""
        self.row, self.seen, self.skipped = self._listing.at(self.rows.cursor), None, {}
        self.describe()

    def describe(self) -> None:
        """Fill the right pane, and the title of the middle one."""
        row = self.row
        if isinstance(row, InboxItem) and row.entry.is_correction:
            self.seen = self.seen or row.entry
            body = correction_view(row.entry, *self._located(row.entry), self._keys)
            self.detail.show(body, detail.title(row.entry), row.entry.short_id)
        elif isinstance(row, InboxItem):
            entry = row.entry
            is_known = entry.is_proposed and self._neighbours.are_of(entry)
            neighbours = self._neighbours if is_known else detail.Neighbours()
            self.seen = seen = self.seen or entry
            changed = seen.id == entry.id and seen.version != entry.version
            findings = self.findings.on(entry)
            subject = detail.Subject(
                self.workspace,
                self.lookup,
                row,
                self._keys,
                findings,
                neighbours,
                changed,
                self.snapshot.unrecorded,
                self.snapshot.lookalikes.get(entry.id),
            )
            body = text.paragraphs(
                part(subject) for part in views.PANES.get(entry.lane, views.PARTS)
            )
            self.detail.show(body, detail.title(entry), entry.short_id)
        elif isinstance(row, Topic):
            self.detail.show(row.body(), row.title)
        elif isinstance(row, Part):
            findings, whole = self._findings_by_line.within(row), self.detail.has_focus
            body = files.part_view(row, findings, self._keys, whole=whole)
            self.detail.show(body, files.part_title(row))
        elif row:
            self.detail.show(detail.group_view(row, self._keys), row.title)
        else:
            self.detail.show(text.literal("The selected entry is shown here.", text.MUTED), "")
        self._show_title()
        self.post_message(self.SelectionChanged())

    def on_resize(self) -> None:
        self._show_title()

    def _show_title(self) -> None:
        notes = self.view.notes
        notes += [f"{len(self.marks):,} selected"] if self.marks else []
        notes += ["tokens"] if self.view.place == FILES and self._listing else []
        title = text.literal(" · ".join([self.place.title, *notes]))
        if self._sidebar and self.screen.has_class("-narrow"):
            rows = [self._lane_row(place) for place in self._sidebar]
            title = lists.with_tabs(title, rows, self._sidebar.index(self.place))
        if title.markup != self._middle.border_title:
            self._middle.border_title = title

    def show(self, view: View, select: AnyRow | None = None) -> None:
        if view.place != self.view.place:
            self.marks.clear()
        self.view = view
        self.set_class(view.place in views.TOPICS, "-topics")
        with self.filter.prevent(Input.Changed):
            self.filter.value = view.query
        self.filter.display = bool(view.query) or self.filter.has_focus
        self._load_place([select], fallback=0)
        self.rows.fit()
        self.look()

    def _lane_moved(self) -> None:
        place = self._sidebar[self.lanes.cursor]
        if isinstance(place, SidebarPlace) and place.name != self.view.place:
            self.trail.clear()
            self.show(self.view._replace(place=place.name))

    def on_input_changed(self) -> None:
        self.apply_filter()

    def apply_filter(self) -> None:
        """Catch up with all that has been typed, skipping the letters in between."""
        if (query := self.filter.value) == self.view.query:
            return
        reloading = asks_for_status(query) != asks_for_status(self.view.query)
        self.view = self.view._replace(query=query)
        (self._load_place if reloading else self._narrow)([], 0)
        self.look()

    def go_to(self, entry: Entry) -> None:
        """Show an entry in its lane."""
        place = "all" if entry.is_correction else entry.lane
        self.visit(place, plain_item(entry), retired=not entry.is_live)

    def visit(self, place: str, select: AnyRow | None = None, *, retired: bool = False) -> None:
        """Go to a place, leaving a way back."""
        self.trail.append((self.view, self.row))
        self.show(View(place, retired=retired), select)

    def toggle_fold(self, name: object) -> None:
        self._unfolded ^= {name}
        if isinstance(name, str):
            self.reload()
        else:
            before = len(self._listing)
            self._narrow([self.row], None)
            self.rows.reveal_below(max(len(self._listing) - before, 0))
        self.look()

    def toggle_marks(self, *, everything: bool = False) -> None:
        row = self.row
        if everything:
            entries = list(self._listing.shown_entries())
        elif isinstance(row, Part):
            entries = row.entries()
        elif isinstance(row, Group):
            entries = list(row.entries)
        else:
            entries = [row.entry] if isinstance(row, InboxItem) else []
        if all(entry.id in self.marks for entry in entries):
            for entry in entries:
                self.marks.pop(entry.id, None)
        else:
            self.marks.update((entry.id, entry) for entry in entries)
        self.rows.move_to(self.rows.cursor + (isinstance(row, InboxItem) and not everything))
