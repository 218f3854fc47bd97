// Starts `fabricc lsp` for .fab files in VS Code.
const { LanguageClient } = require("vscode-languageclient/node");

const client = new LanguageClient("fabricc", { command: "fabricc", args: ["lsp"] }, { documentSelector: ["fab"] });

exports.activate = () => client.start();
exports.deactivate = () => client.stop();
