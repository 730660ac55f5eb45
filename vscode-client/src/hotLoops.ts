/** The "Hot loops" view, which lists the project's loops by their share of a profile. */

import path from "node:path";
import {
  commands,
  Disposable,
  EventEmitter,
  type LogOutputChannel,
  Range,
  type TreeDataProvider,
  TreeItem,
  TreeItemCollapsibleState,
  Uri,
  window,
  workspace,
} from "vscode";
import {
  ExecuteCommandRequest,
  type LanguageClient,
  type Range as ServerRange,
} from "vscode-languageclient/node";

const PROFILES = "**/.scoplens-profile.json";
const MOST_PROFILES = 50;
const PAUSE_MILLISECONDS = 300;

interface HotLoop {
  uri: string;
  range: ServerRange;
  function: string;
  header: string;
  share: number;
  outdated: boolean;
  inner: HotLoop[];
}

interface Listing {
  loops: HotLoop[];
  errors: string[];
}

export class HotLoops implements TreeDataProvider<HotLoop>, Disposable {
  private readonly changed = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = window.createTreeView("scoplens.hotLoopsView", { treeDataProvider: this });
  private readonly subscriptions: Disposable;
  private client: LanguageClient | undefined;
  private profiles: Thenable<Uri[]> | undefined;
  private listing: Listing = { loops: [], errors: [] };
  private timer: NodeJS.Timeout | undefined;
  private requests = 0;

  constructor(private readonly log: LogOutputChannel) {
    const watcher = workspace.createFileSystemWatcher(PROFILES);
    const search = () => {
      this.profiles = undefined;
      this.refresh();
    };
    this.subscriptions = Disposable.from(
      this.changed,
      this.view,
      watcher,
      watcher.onDidCreate(search),
      watcher.onDidChange(search),
      watcher.onDidDelete(search),
      workspace.onDidChangeWorkspaceFolders(search),
      ...[workspace.onDidOpenTextDocument, workspace.onDidCloseTextDocument].map((event) =>
        event((document) => {
          if (document.languageId === "c") {
            this.refresh();
          }
        }),
      ),
      workspace.onDidChangeTextDocument(({ document }) => {
        if (document.languageId === "c" && this.listing.loops.length > 0) {
          this.refresh();
        }
      }),
    );
  }

  /** To be called before the client starts. */
  follow(client: LanguageClient): void {
    this.client = client;
    client.onDidChangeState(() => {
      this.refresh();
    });
  }

  refresh(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.load().catch((error: unknown) => {
        this.log.warn(`The hot loops were not listed: ${String(error)}`);
      });
    }, PAUSE_MILLISECONDS);
  }

  getChildren(loop?: HotLoop): HotLoop[] {
    return loop ? loop.inner : this.listing.loops;
  }

  /** Labels and tooltips are plain strings, which VS Code never takes for markup. */
  getTreeItem(loop: HotLoop): TreeItem {
    const { Collapsed, None } = TreeItemCollapsibleState;
    const name = this.listing.loops.includes(loop) ? loop.function : loop.header;
    const label = `${String(Math.round(loop.share * 100))}% ${name}`;
    const item = new TreeItem(label, loop.inner.length > 0 ? Collapsed : None);
    const uri = Uri.parse(loop.uri);
    const { line, character } = loop.range.start;
    const place = `${path.posix.basename(uri.path)}:${String(line + 1)}`;
    item.description = loop.outdated ? `${place} (out of date)` : place;
    item.tooltip = `${label}\n${loop.header}\n${workspace.asRelativePath(uri)}:${String(line + 1)}`;
    const selection = new Range(line, character, line, character);
    item.command = { title: "Go to the loop", command: "vscode.open", arguments: [uri, { selection }] };
    return item;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private async load(): Promise<void> {
    const request = ++this.requests;
    const listing = await this.ask();
    if (request !== this.requests || JSON.stringify(listing) === JSON.stringify(this.listing)) {
      return;
    }
    this.listing = listing;
    this.view.message = listing.errors.length > 0 ? "A profile cannot be read. See the log." : "";
    for (const error of listing.errors) {
      this.log.warn(error);
    }
    this.changed.fire(undefined);
    const isShown = listing.loops.length + listing.errors.length > 0;
    await commands.executeCommand("setContext", "scoplens.hasHotLoops", isShown);
  }

  private async ask(): Promise<Listing> {
    const client = this.client;
    if (!client?.isRunning()) {
      return { loops: [], errors: [] };
    }
    this.profiles ??= workspace.findFiles(PROFILES, undefined, MOST_PROFILES);
    const folders = [
      ...(workspace.workspaceFolders ?? []).map((folder) => folder.uri),
      ...(await this.profiles).map((profile) => Uri.joinPath(profile, "..")),
    ];
    const params = { command: "scoplens.hotLoops", arguments: folders.map(String) };
    return (await client.sendRequest(ExecuteCommandRequest.type, params)) as Listing;
  }
}
