#include "client/library/follower.h"

#include <algorithm>

#include "client/library/messages.h"

namespace cleave::client {

Job Follower::Submit(Upload& upload, bool wait, Repeat repeat) {
  bool cut_off = false;
  connection_.Persist(repeat, [&](grpc::ClientContext& context, Node& node) {
    if (job_) {
      cut_off = true;
      return grpc::Status::OK;
    }
    return Send(context, node, upload);
  });
  if (!job_) throw Error("the server ended the upload without naming a job");
  if (cut_off && wait) Resume(JobId(job_->id));
  return *job_;
}

grpc::Status Follower::Send(grpc::ClientContext& context, Node& node, Upload& upload) {
  upload.Rewind();
  // Input that is slow to begin does not hold one of the server's places for uploads.
  const v1::UploadJobRequest* message = &upload.Next();
  context.set_initial_metadata_corked(true);
  const auto stream = node.jobs().UploadJob(&context);
  for (uint64_t bytes = 0;; message = &upload.Next()) {
    if (observer_.on_upload) observer_.on_upload(bytes, upload.done());
    grpc::WriteOptions options;
    if (upload.done()) options.set_last_message();
    // If the server has refused the job, Finish says why.
    if (!stream->Write(*message, options) || upload.done()) break;
    bytes += message->GetCachedSize();
  }
  for (v1::JobEvent event; stream->Read(&event);) OnEvent(event);
  return stream->Finish();
}

Job Follower::Follow(const JobId& id) {
  if (observer_.on_items) {
    v1::GetJobRequest request;
    request.set_id(id);
    OnJob(connection_.Call(&v1::Jobs::Stub::GetJob, request));
  }
  Resume(id);
  return *job_;
}

void Follower::Resume(const JobId& id) {
  if (observer_.on_items && job_->batch) return ReadItems(id);
  Watch(id);
  if (observer_.on_output && job_->ok() && !job_->batch && output_shown_ < job_->output_size) {
    Download(id);
  }
}

void Follower::Watch(const JobId& id) {
  v1::WatchJobRequest request;
  request.set_id(id);
  connection_.Persist(Repeat::kYes, [&](grpc::ClientContext& context, Node& node) {
    const auto stream = node.jobs().WatchJob(&context, request);
    for (v1::Job job; stream->Read(&job);) OnJob(job);
    return stream->Finish();
  });
}

void Follower::Download(const JobId& id) {
  v1::DownloadOutputRequest request;
  request.set_id(id);
  connection_.Persist(Repeat::kYes, [&](grpc::ClientContext& context, Node& node) {
    request.set_offset(output_shown_);
    const auto stream = node.jobs().DownloadOutput(&context, request);
    for (v1::DownloadOutputResponse piece; stream->Read(&piece);) OnOutput(piece.chunk());
    return stream->Finish();
  });
}

void Follower::ReadItems(const JobId& id) {
  v1::ReadItemsRequest request;
  request.set_id(id);
  request.set_unordered(observer_.unordered);
  connection_.Persist(Repeat::kYes, [&](grpc::ClientContext& context, Node& node) {
    request.set_resume_token(resume_token_);
    received_ = {};
    const auto stream = node.jobs().ReadItems(&context, request);
    for (v1::JobEvent event; stream->Read(&event);) OnEvent(event);
    return stream->Finish();
  });
}

void Follower::OnEvent(v1::JobEvent& event) {
  if (!event.output().empty()) OnOutput(event.output());
  if (!event.items().empty()) OnItems(event);
  if (event.has_job()) OnJob(event.job());
}

void Follower::OnJob(const v1::Job& job) {
  job_ = Decode(job);
  if (observer_.on_job) observer_.on_job(*job_);
}

void Follower::OnOutput(std::string_view piece) {
  output_shown_ += piece.size();
  if (observer_.on_output) observer_.on_output(piece);
}

void Follower::OnItems(v1::JobEvent& event) {
  items_.clear();
  for (v1::ItemResult& message : *event.mutable_items()) {
    ItemResult item = TakeItem(message);
    const Place before = received_;
    received_ = item.more ? Place{before.items, before.bytes + item.output.size()}
                          : Place{before.items + 1, 0};
    if (std::pair(received_.items, received_.bytes) <= std::pair(shown_.items, shown_.bytes)) {
      continue;
    }
    if (shown_.bytes > before.bytes) item.output.erase(0, shown_.bytes - before.bytes);
    shown_ = received_;
    items_.push_back(std::move(item));
  }
  if (!event.resume_token().empty()) {
    resume_token_ = event.resume_token();
    shown_.items -= received_.items;
    received_ = {};
  }
  if (observer_.on_items && !items_.empty()) observer_.on_items(items_);
}

}  // namespace cleave::client
