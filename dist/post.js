import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
if(process.env.STATE_folder&&!process.env.STATE_finished){let{runPost:e}=await import("./post-step-2VK6KCMT.js");await e(process.env.STATE_folder)}
