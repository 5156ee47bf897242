// Starts `tickwire lsp` for Wire files, and `tickwire dap` to debug them.

import { DebugAdapterExecutable, type ExtensionContext, debug, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const command: string = workspace.getConfiguration("tickwire").get("path", "tickwire");
  context.subscriptions.push(
    debug.registerDebugAdapterDescriptorFactory("tickwire", {
      createDebugAdapterDescriptor: (session) =>
        new DebugAdapterExecutable(command, ["dap"], { cwd: session.workspaceFolder?.uri.fsPath }),
    }),
    debug.registerDebugConfigurationProvider("tickwire", {
      // Without a launch.json, F5 debugs the open file.
      resolveDebugConfiguration: (_folder, config) =>
        config.request ? config : { type: "tickwire", name: "This level", request: "launch", program: "${file}" },
    }),
  );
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
