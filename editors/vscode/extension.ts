// Starts `tickwire lsp` for Wire files.

import { type ExtensionContext, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const command: string = workspace.getConfiguration("tickwire").get("path", "tickwire");
  // A map that is compiled, or a file that is checked out, changes a level that is open.
  const fileEvents = workspace.createFileSystemWatcher("**/*.{wire,map,bsp,ent,fgd}");
  context.subscriptions.push(fileEvents);
  client = new LanguageClient(
    "tickwire",
    "Tickwire",
    { command, args: ["lsp"] },
    { documentSelector: [{ language: "wire" }], synchronize: { fileEvents } },
  );
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
