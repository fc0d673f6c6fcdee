import fs from "fs"; fs.writeFileSync(process.argv[2],"x")
