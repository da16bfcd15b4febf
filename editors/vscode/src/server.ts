import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient } from "vscode-languageclient/node";
import { documentGate, documentSelector } from "./documents";
import { describe } from "./errors";
import { readableFigures } from "./hover";
import { programPath, runProgram, serverOptions } from "./program";
import { type Answers, answersRequest, didEvaluateNotification } from "./protocol";

export type ServerState = "idle" | "starting" | "running" | "failed";

/** The library shows several notifications for one failure. This client only logs them; Server says one thing. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** Server owns the language server's process. After a failure it stays down until it is restarted. */
export class Server {
  readonly log = vscode.window.createOutputChannel("VeloQ", { log: true });
  state: ServerState = "idle";
  version = "";

  private client?: LanguageClient;
  private work = Promise.resolve(); // Starts and stops run one after another.
  private readonly stateChanged = new vscode.EventEmitter<void>();
  private readonly evaluated = new vscode.EventEmitter<string>();
  readonly onDidChangeState = this.stateChanged.event;
  /** Fires with the URI of a document that has new answers. */
  readonly onDidEvaluate = this.evaluated.event;

  /** Starts the server, unless that has been tried. */
  start(): void {
    if (this.state === "idle") void this.restart();
  }

  restart(): Promise<void> {
    this.setState("starting");
    return (this.work = this.stop().then(() => this.launch()));
  }

  stop(): Promise<void> {
    return (this.work = this.work.then(async () => {
      const client = this.client;
      this.client = undefined;
      await client?.dispose().catch((error: unknown) => {
        this.log.warn(describe(error));
      });
    }));
  }

  /** Returns the client once the server runs, and rejects if it does not. */
  async ready(): Promise<LanguageClient> {
    this.start();
    await this.work;
    if (!this.client || this.state !== "running") throw new Error("The server is not running. Run “VeloQ: Restart Server”.");
    return this.client;
  }

  async answers(document: vscode.TextDocument): Promise<Answers> {
    const client = await this.ready();
    return client.sendRequest(answersRequest, { uri: document.uri.toString() });
  }

  private async launch(): Promise<void> {
    this.setState("starting");
    const command = programPath();
    try {
      // A program that cannot load, as on a host with an old C library, says why here.
      this.version = await runProgram(["--version"], AbortSignal.timeout(30_000));
    } catch (error) {
      this.fail(`Cannot run ${command}: ${describe(error)}. Set veloq.serverPath to a veloq-lsp built for this machine.`);
      return;
    }
    const client = new QuietClient("veloq", "VeloQ", { command, args: ["serve", "--stdio"] }, {
      documentSelector,
      middleware: { ...documentGate(), ...readableFigures },
      outputChannel: this.log,
      initializationOptions: serverOptions(),
      initializationFailedHandler: (error) => {
        this.fail(`The server did not start: ${describe(error)}. Check the VeloQ settings.`);
        return false;
      },
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          if (this.client === client) this.fail("The server stopped. Restart it; if it ran out of memory, lower veloq.memoryLimit first.");
          return { action: CloseAction.DoNotRestart, handled: true };
        },
      },
    });
    client.onNotification(didEvaluateNotification, ({ uri }) => {
      this.evaluated.fire(vscode.Uri.parse(uri).toString());
    });
    this.client = client;
    try {
      await client.start();
      if (this.state === "starting") this.setState("running");
    } catch (error) {
      this.fail(`The server did not start: ${describe(error)}. Check the VeloQ settings.`);
    }
  }

  private fail(message: string): void {
    this.log.error(message);
    if (this.state === "failed") return;
    this.setState("failed");
    void vscode.window.showErrorMessage(`VeloQ: ${message}`, "Restart", "Settings", "Show Log").then((choice) => {
      if (choice === "Restart") void this.restart();
      if (choice === "Settings") void vscode.commands.executeCommand("workbench.action.openSettings", "veloq.");
      if (choice === "Show Log") this.log.show();
    });
  }

  private setState(state: ServerState): void {
    this.state = state;
    this.stateChanged.fire();
  }
}
