// Starts `tickwire lsp` for Wire files.

import { workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(): Promise<void> {
  const command: string = workspace.getConfiguration("tickwire").get("path", "tickwire");
  client = new LanguageClient(
    "tickwire",
    "Tickwire",
    { command, args: ["lsp"] },
    { documentSelector: [{ language: "wire" }] },
  );
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
