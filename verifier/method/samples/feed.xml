<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>https://acme.example/changes</id>
  <title>Changes to Acme</title>
  <author><name>Acme</name></author>
  <updated>2026-05-04T09:00:00Z</updated>
  <entry>
    <id>https://acme.example/changes/attachments</id>
    <title>Emails can have attachments</title>
    <link href="https://acme.example/changes/attachments"/>
    <updated>2026-05-04T09:00:00Z</updated>
  </entry>
</feed>
