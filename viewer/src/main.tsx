import { render } from "preact";
import { listenToKeys } from "./commands/keyboard";
import { App } from "./shell/App";
import { pollSessions } from "./state/live";
import { openShelf } from "./state/shelf";
import "./style/all.css";

openShelf();
void pollSessions();
listenToKeys();
render(<App />, document.getElementById("app") ?? document.body);
