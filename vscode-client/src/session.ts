/** Starts, stops and installs the server, one step at a time. */

import type { LogOutputChannel } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { createClient, sendSettings } from "./client";
import { offerInstallation, showFailure, showInstallation } from "./dialogs";
import type { Environment } from "./environment";
import { measure } from "./measure";
import { checkServer, findPython, findServer } from "./programs";
import { places, programSetting } from "./settings";

/** Is given each new client, before that starts. */
interface Follower {
  follow(client: LanguageClient): void;
}

export class Session {
  client: LanguageClient | undefined;
  private lastStep: Promise<void> = Promise.resolve();

  constructor(
    private readonly environment: Environment,
    private readonly log: LogOutputChannel,
    private readonly followers: Follower[],
  ) {}

  restart(): Promise<void> {
    return this.enqueue("The scoplens server did not start.", async () => {
      await this.stop();
      await this.start();
    });
  }

  install(): Promise<void> {
    return this.enqueue("The scoplens server was not installed.", async () => {
      const python = await findPython(programSetting("pythonPath"), places());
      await showInstallation((watcher) => this.environment.install(python, watcher), this.log);
      void this.restart();
    });
  }

  updateSettings(): Promise<void> {
    return this.enqueue("The scoplens server did not take the new settings.", async () => {
      if (this.client?.isRunning()) {
        await sendSettings(this.client);
      }
    });
  }

  /** Not a step of the queue, since a restart must not wait for it. */
  measure(): Promise<void> {
    return measure(this.client).catch((error: unknown) => {
      void showFailure("Nothing was measured.", error, this.log);
    });
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // This fails for a server that has crashed or hangs, which the client then kills.
    await client?.dispose().catch((error: unknown) => {
      this.log.warn(String(error));
    });
  }

  private async start(): Promise<void> {
    const server =
      (await findServer(programSetting("serverPath"), places())) ??
      (await this.environment.findServer());
    if (!server) {
      void offerInstallation();
      return;
    }
    await checkServer(server);
    this.log.info(`Starting ${server}`);
    this.client = createClient(server, this.log);
    for (const follower of this.followers) {
      follower.follow(this.client);
    }
    await this.client.start();
  }

  private enqueue(failure: string, step: () => Promise<void>): Promise<void> {
    this.lastStep = this.lastStep.then(step).catch((error: unknown) => {
      void showFailure(failure, error, this.log);
    });
    return this.lastStep;
  }
}
