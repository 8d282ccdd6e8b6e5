#include "server/jobs/followers.h"

#include <utility>

namespace cleave {

void Followers::Follow(const JobRecord& stored, Reply reply) {
  if (!reply.Tell(stored)) Add({stored.id, stored.revision}, std::move(reply));
}

void Followers::Add(Sharing::Seen seen, Reply reply) {
  if (!reply.listener) return;
  if (closed_) {
    reply.Refuse(*closed_);
    return;
  }
  jobs_.try_emplace(seen.id, Followed{seen.revision})
      .first->second.replies.push_back(std::move(reply));
}

void Followers::Tell(const JobRecord& record) {
  const auto found = jobs_.find(record.id);
  if (found == jobs_.end()) return;
  Followed& followed = found->second;
  followed.revision = record.revision;
  std::erase_if(followed.replies, [&](const Reply& reply) { return reply.Tell(record); });
  if (followed.replies.empty()) jobs_.erase(found);
}

void Followers::Poll(Sharing& sharing, FunctionRef<bool(JobId)> held_here) {
  std::vector<Sharing::Seen> elsewhere;
  for (const auto& [id, followed] : jobs_) {
    if (!held_here(id)) elsewhere.push_back({id, followed.revision});
  }
  if (elsewhere.empty()) return;
  for (const JobRecord& record : sharing.Changed(elsewhere)) {
    if (record.spec) {
      Tell(record);
      continue;
    }
    for (const Reply& reply : jobs_[record.id].replies) reply.Refuse(NoSuchJob(record.id));
    jobs_.erase(record.id);
  }
}

void Followers::DropGone() {
  for (auto it = jobs_.begin(); it != jobs_.end();) {
    const auto current = it++;
    std::vector<Reply>& replies = current->second.replies;
    std::erase_if(replies, [](const Reply& reply) { return reply.listener->gone(); });
    if (replies.empty()) jobs_.erase(current);
  }
}

void Followers::Close(const Refusal& refusal) {
  closed_ = refusal;
  for (const auto& [id, followed] : std::exchange(jobs_, {})) {
    for (const Reply& reply : followed.replies) reply.Refuse(refusal);
  }
}

}  // namespace cleave
