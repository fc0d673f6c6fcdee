import { render } from "preact";
import { listenToKeys } from "./commands/keyboard";
import { App } from "./shell/App";
import { openShelf } from "./state/shelf";
import "./style/all.css";

openShelf();
listenToKeys();
render(<App />, document.getElementById("app") ?? document.body);
